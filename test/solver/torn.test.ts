import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runArena } from "../../arena/arena.ts";
import { matchFoldersOf } from "../../arena/folder.ts";
import { localRunner } from "../../arena/play/runner.ts";
import { listFiles } from "../../runtime/files.ts";
import { tempFolder } from "../support/folders.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { engineerAt, slopeTask } from "./fixtures.ts";
import { slopeExecutor, solveSlope, whole } from "./slope-runs.ts";

const half = (bytes: Buffer) => bytes.subarray(0, bytes.length >> 1);
const TEARS = {
  emptied: (path: string) => writeFile(path, ""),
  "cut short": async (path: string) => writeFile(path, half(await readFile(path))),
  "filled with zeros": async (path: string) => writeFile(path, (await readFile(path)).fill(0)),
  removed: (path: string) => rm(path),
};

async function steadyFiles(folder: string, wanted: RegExp): Promise<Record<string, string>> {
  const files = (await listFiles(folder)).filter((file) => wanted.test(file));
  const steady = async (file: string) =>
    (await readFile(join(folder, file), "utf8")).replace(/,\s*"\w*seconds": .*\d/gi, "");
  return Object.fromEntries(await Promise.all(files.map(async (file) => [file, await steady(file)])));
}

test.each(Object.entries(TEARS))("a finished search mends a file that was %s, and pays nothing", async (_, tear) => {
  await using server = await startScriptedServer([whole(2), whole(3)]);
  const options = { task: await slopeTask(), folder: await tempFolder(), steps: 2, headStart: false };
  const { solution } = await solveSlope(server, options);
  const stored = () => steadyFiles(options.folder, /^(?!journal|report).*\.(json|csv|py)$/);
  const expected = await stored();
  const together = ["nodes/1/refit.csv", "submission.csv"];
  const alone = ["run.json", "folds.json", "result.json", "solution.py", "nodes/0/node.json", "nodes/1/validation.csv"];
  for (const files of [together, ...alone.map((file) => [file])]) {
    for (const file of files) await tear(join(options.folder, file));
    expect((await solveSlope(server, options)).solution.score).toBe(solution.score);
    expect(await stored(), files.join()).toEqual(expected);
  }
  expect(server.requests).toHaveLength(2);
});

test("a torn reply is asked for again, and a torn run.json hides no change of settings", async () => {
  await using server = await startScriptedServer([whole(3), whole(3)]);
  const options = { task: await slopeTask(), folder: await tempFolder(), steps: 1, headStart: false };
  const { solution } = await solveSlope(server, options);
  const torn = (await listFiles(options.folder)).filter((file) => /^journal|node\.json/.test(file));
  for (const file of torn) await TEARS["cut short"](join(options.folder, file));
  expect((await solveSlope(server, options)).solution.score).toBe(solution.score);
  expect(server.requests).toHaveLength(2);

  const run = join(options.folder, "run.json");
  await writeFile(run, (await readFile(run)).subarray(0, -5));
  await expect(solveSlope(server, { ...options, seed: 1 })).rejects.toThrow("run.json");
});

test("an arena finishes its torn matches again, and pays nothing", async () => {
  await using server = await startScriptedServer([whole(2), whole(3)]);
  const [task, folder] = [await slopeTask(), await tempFolder()];
  const contestants = ["a", "b"].map((name) => ({ name, engineer: engineerAt(server) }));
  const runner = { ...localRunner(slopeExecutor), concurrency: 1 };
  const play = () => runArena([task], contestants, runner, { folder, seeds: [0], steps: 1, folds: 1 });
  const { ratings } = await play();
  const stored = () => steadyFiles(folder, /(arena|contestants|match)\.json|submission\.csv/);
  const expected = await stored();
  const [a = "", b = ""] = contestants.flatMap(({ name }) => matchFoldersOf(folder, name));
  const torn = [join(a, "match.json"), join(b, "submission.csv"), join(folder, "contestants.json")];
  for (const file of torn) await TEARS["cut short"](file);

  expect((await play()).ratings.map(({ elo }) => elo)).toEqual(ratings.map(({ elo }) => elo));
  expect(await stored()).toEqual(expected);
  expect(server.requests).toHaveLength(2);
});
