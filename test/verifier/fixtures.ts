import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Random, seededRandom } from "../../runtime/random.ts";
import { loadTask } from "../../task/load.ts";
import { openGateContext } from "../../verifier/context.ts";
import type { Gate } from "../../verifier/gate.ts";
import { type VerifyOptions, verifyTask } from "../../verifier/verify.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { type HandWrittenTask, writeTask } from "../support/tasks.ts";

export type Row = HandWrittenTask["train"][number];

export const bell = (random: Random) => random() + random() + random() + random() - 2;
export const codes = (findings: { code: string }[]) => findings.map(({ code }) => code);

/** A thousand rows in which `y` follows `a` and `b`; the last 300 are the test rows. */
export function soundRows(change: (row: Row, at: number, random: Random) => Row = (row) => row) {
  const random = seededRandom("sound");
  const rows = Array.from({ length: 1000 }, (_, at) => {
    const [a = 0, b = 0, c, d] = [1, 2, 3, 4].map(() => Number(bell(random).toFixed(4)));
    return change({ id: at, a, b, c, d, y: Number((10 + 2 * a - 2 * b + bell(random)).toFixed(3)) }, at, random);
  });
  return { train: rows.slice(0, 700), test: rows.slice(700) };
}

export async function taskWith(
  parts: Partial<Omit<HandWrittenTask, "spec">> = {},
  spec: Partial<HandWrittenTask["spec"]> = {},
) {
  return writeTask(await tempFolder(), { ...soundRows(), ...parts, spec: { targets: ["y"], metric: "rmse", ...spec } });
}

export async function edit(folder: string, file: string, change: (text: string) => string): Promise<string> {
  await writeFile(join(folder, file), change(await readFile(join(folder, file), "utf8")));
  return folder;
}

export async function runGate(gate: Gate, folder: string) {
  using context = await openGateContext(await loadTask(folder), {
    executor: sharedExecutor(),
    workFolder: await tempFolder(),
  });
  return await gate.run(context);
}

export async function verify(folder: string, options: Partial<VerifyOptions> = {}) {
  return verifyTask(folder, { executor: sharedExecutor(), workFolder: await tempFolder(), ...options });
}
