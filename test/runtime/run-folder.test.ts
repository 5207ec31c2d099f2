import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratchFolder } from "../../runtime/files.ts";
import { openRunFolder } from "../../runtime/runs/run-folder.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

const run = { kind: "solve", settings: { seed: 1, limits: { steps: 4 } } };

async function visit(folder: string, wanted: { kind: string; settings: unknown }) {
  await using _lock = await openRunFolder(folder, wanted);
}

test("records its settings, and reopens with the same ones in any order", async () => {
  const folder = join(await tempFolder(), "new #1", "run?");
  await visit(folder, run);
  await visit(folder, { kind: "solve", settings: { limits: { steps: 4 }, model: undefined, seed: 1 } });
  expect(JSON.parse(await readFile(join(folder, "run.json"), "utf8"))).toEqual({ format: 1, ...run });
});

test("names each changed setting, and stays usable", async () => {
  const folder = await tempFolder();
  await visit(folder, run);
  await expect(visit(folder, { kind: "solve", settings: { limits: { steps: 5 } } })).rejects.toMatchObject({
    kind: "input",
    message: expect.stringContaining("seed was 1 and is now unset; limits.steps was 4 and is now 5"),
  });
  await expect(visit(folder, { ...run, kind: "arena" })).rejects.toMatchObject({ code: "run-kind-changed" });
  await visit(folder, run);
});

test("refuses a second writer in the same process", async () => {
  const folder = await tempFolder();
  await using _lock = await openRunFolder(folder, run);
  await expect(visit(folder, run)).rejects.toMatchObject({ code: "run-in-use" });
});

test("another process holds the lock until it is killed, and then what it left is removed", async () => {
  const folder = await writeFiles(await tempFolder(), { "nodes/heldout-notes.partial": "The user's own." });
  const nodes = join(folder, "nodes");
  await using living = await scratchFolder(nodes);
  const script = `
    const { openRunFolder } = await import(${JSON.stringify(new URL("../../runtime/runs/run-folder.ts", import.meta.url))});
    const { scratchFolder } = await import(${JSON.stringify(new URL("../../runtime/files.ts", import.meta.url))});
    const lock = await openRunFolder(process.argv[1], ${JSON.stringify(run)});
    await scratchFolder(process.argv[1] + "/nodes");
    process.stdout.write("locked");
    setInterval(() => lock, 1000);`;
  const child = execa(process.execPath, ["--input-type=module", "-e", script, folder], { reject: false });
  try {
    await once(child.stdout, "data");
    await expect(visit(folder, run)).rejects.toMatchObject({ code: "run-in-use" });
  } finally {
    child.kill("SIGKILL");
    await child;
  }
  expect(await readdir(nodes)).toHaveLength(3);
  await visit(folder, run);
  expect((await readdir(nodes)).sort()).toEqual([basename(living.path), "heldout-notes.partial"]);
});

test("a file in the folder's place is bad input", async () => {
  const folder = await writeFiles(await tempFolder(), { taken: "text" });
  await expect(visit(join(folder, "taken"), run)).rejects.toMatchObject({ code: "unwritable-run" });
});
