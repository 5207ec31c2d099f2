import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { type Command, launch } from "./launch.ts";
import { openPower, type Power } from "./power.ts";
import type { Provider } from "./provider.ts";
import { type Contents, contentsOf, steadyJson } from "./remains.ts";
import type { Workload } from "./workloads.ts";

/** Where one command is run again and again. Its output and temporary folders are each a small disk. */
export interface Stage extends AsyncDisposable {
  command: Command;
  workload: Workload;
  provider: Provider;
  out: string;
  temporary: string;
  /** The output disk's. */
  power: Power;
}

export async function openStage(
  folder: string,
  workload: Workload,
  provider: Provider,
  { bin, flushes }: { bin: string; flushes: boolean },
): Promise<Stage> {
  const [out, temporary] = [join(folder, "out"), join(folder, "temporary")];
  for (const disk of [out, temporary]) {
    await mkdir(disk, { recursive: true });
    await execa("mount", ["-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]);
  }
  const power = await openPower(out, folder, flushes);
  const shared = ["--base-url", provider.baseUrl, "--workers", "2", "--out", out];
  const command = {
    args: [bin, ...(await workload.prepare(folder)), ...shared],
    env: { ...process.env, ...power.env, TMPDIR: temporary, NODE_COMPILE_CACHE: join(folder, "..", "compile-cache") },
  };
  const unmount = async () => void (await execa("umount", [out, temporary]));
  return { command, workload, provider, out, temporary, power, [Symbol.asyncDispose]: unmount };
}

export async function clearStage({ out, temporary, power }: Stage): Promise<void> {
  for (const disk of [out, temporary]) {
    for (const name of await readdir(disk)) await rm(join(disk, name), { recursive: true });
  }
  power.settle();
}

/** What an undisturbed run gives. */
export interface Reference {
  stdout: string;
  contents: Contents;
  landmarks: string[];
  /** One for each call. Two nodes may send the same request. */
  requests: string[];
}

export async function runUndisturbed(stage: Stage): Promise<Reference> {
  const { charges } = stage.provider;
  const firstCharge = charges.length;
  const { status, stdout, stderr, landmarks } = await launch(stage.command);
  if (status !== 0) throw new Error(`The undisturbed run ended with ${status}:\n${stderr}`);
  return {
    stdout: steadyJson(stdout),
    contents: await contentsOf(stage.out),
    landmarks: [...new Set(landmarks)],
    requests: charges.slice(firstCharge).map(({ request }) => request),
  };
}
