// Installs heldout into an empty folder, as a user would, and does its main job there.
// With --git the source is the checkout's last commit; otherwise it is a tarball of the working tree.
import assert from "node:assert/strict";
import { cp, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { scratchFolder } from "../runtime/files.ts";

const PROGRAM = `import { arena, generate, HeldoutError, solve, verify } from "heldout";

const { tasks } = await generate("abalone", { maxTasks: 1 });
const path: string = tasks[0]?.path ?? "";
// @ts-expect-error The options have types.
const refused: unknown = await solve(path, { steps: "many" }).catch((error) => error);
console.log(JSON.stringify([path, refused instanceof HeldoutError, typeof verify, typeof arena]));
`;

const { values } = parseArgs({ options: { git: { type: "boolean" }, node: { type: "string" } } });
const checkout = resolve(import.meta.dirname, "..");
await using folder = await scratchFolder();
const node = resolve(values.node ?? process.execPath);
const user = execa({ cwd: folder.path, env: { PATH: `${resolve(node, "..")}:${process.env.PATH}` } });

async function packed(): Promise<string> {
  const { stdout } = await execa({ cwd: checkout })`npm pack --silent --pack-destination ${folder.path}`;
  return join(folder.path, stdout.trim());
}

await writeFile(join(folder.path, "package.json"), '{"private": true, "type": "module"}');
const source = values.git ? `git+${pathToFileURL(checkout)}` : await packed();
await user`npm install --no-audit --no-fund ${source}`;
await cp(join(checkout, "datasets/abalone"), join(folder.path, "abalone"), { recursive: true });

const heldout = join(folder.path, "node_modules/.bin/heldout");
for (const args of [["--version"], ["solve", "--help"]]) {
  const words = async (bin: string, runner: string) => (await execa(runner, [bin, ...args])).stdout.split(/\s+/);
  assert.deepEqual(await words(heldout, node), await words(join(checkout, "cli/bin.js"), process.execPath));
}
const { tasks, ratings } = JSON.parse(
  (await user`${heldout} run abalone --max-tasks 1 --steps 1 --folds 1 --json`).stdout,
);
assert.deepEqual([tasks.length, ratings.length, ratings.at(-1).contestant], [1, 4, "builtin/constant"]);

await user`${heldout} view generated-tasks --export site`;
assert.match(await readFile(join(folder.path, "site/index.html"), "utf8"), /<script/);
for (const format of ["mle-bench", "mle-dojo", "harbor"])
  await user`${heldout} export generated-tasks --format ${format}`;

await writeFile(join(folder.path, "program.ts"), PROGRAM);
await user`${join(checkout, "node_modules/.bin/tsc")} program.ts --strict --skipLibCheck --module nodenext --target es2024`;
assert.deepEqual(JSON.parse((await user`${node} program.js`).stdout), [tasks[0].path, true, "function", "function"]);
console.log(`The installed package works on Node ${(await user`${node} --version`).stdout}.`);
