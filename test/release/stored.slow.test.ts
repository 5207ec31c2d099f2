import { readdir, readFile, stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as heldout from "../../api/index.ts";
import { heldout as cli } from "../support/cli.ts";
import { needsSandbox } from "../support/executor.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { ROLES, replyTo } from "./model.ts";
import { documentsAt, type Json, readJson, unpack } from "./project.ts";

// Today's code opens folders that the first release stored, and must give the figures that the release printed.
// make-stored.ts has the commands that made them. A result may gain fields, but not lose or change one.

const TASK = "tasks/kiosk-takings";
/** The release's CLI passes this default where its library passes nothing, and a run's name and settings include it. */
const CLI_INTAKE = { decode: true };

/** For `toMatchObject`: the release's value, less the named fields at any depth, and allowing for rounding. */
function like(value: Json, ...without: string[]): Json {
  if (typeof value === "number" && !Number.isInteger(value)) return expect.closeTo(value, 4);
  // This warning has been reworded, and must still name the same groups.
  const groups = typeof value === "string" && /^Every battle between .*?(: .*?\))\./.exec(value)?.[1];
  if (groups) return expect.stringContaining(groups);
  // This fix has gained a sentence on how to state that the column is known.
  const check = typeof value === "string" && /^Check that .* is known at prediction time/.exec(value)?.[0];
  if (check) return expect.stringContaining(check);
  if (Array.isArray(value)) return value.map((item) => like(item, ...without));
  if (typeof value !== "object" || value === null) return value;
  const kept = Object.entries(value).filter(([key]) => !without.includes(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, like(item, ...without)]));
}

const pick = (value: Json, fields: string) => Object.fromEntries(fields.split(" ").map((key) => [key, value[key]]));
const findings = (list: Json[]) => list.map((finding) => pick(finding, "code message"));

/** Repeats a command as it was typed, since what the CLI adds to the options can be part of a run's name. */
async function repeat(line: string, cwd: string): Promise<Json> {
  const { exitCode, stderr, json } = await cli(line.split(" "), { cwd });
  expect(exitCode, stderr).toBe(0);
  return json;
}

/** Each file's bytes and time of writing, so that work which is done again shows even if it ends the same. */
async function filesIn(folder: string, only = /./): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for (const name of (await readdir(folder, { recursive: true })).filter((path) => only.test(path))) {
    const entry = await stat(join(folder, name));
    if (entry.isFile()) files[name] = `${entry.mtimeMs} ${await readFile(join(folder, name), "utf8")}`;
  }
  expect(Object.keys(files), folder).not.toEqual([]);
  return files;
}

needsSandbox.test("verify gives the release's verdicts, findings and anchors", async () => {
  const { at, printed } = await unpack();
  const { results } = await heldout.verify(at("tasks"));
  const figures = (result: Json) => ({
    ...pick(result, "path verdict reward ladder noise"),
    ...{ defects: findings(result.defects), warnings: findings(result.warnings) },
    notChecked: result.notChecked.map(({ gate }: Json) => gate),
  });
  // The first task's metric is its own. A search of it finds a better blind score, and the stored reward stays.
  const [blindThen, blindNow] = [printed.verify.results[0].ladder[0], results[0]?.ladder?.[0]];
  expect(blindNow?.test).toBeLessThan(blindThen.test);
  Object.assign(blindThen, blindNow);
  expect(results.map(figures)).toMatchObject(like(printed.verify.results.map(figures), "seconds"));
  expect(results.map(({ verdict }) => verdict)).toEqual(["verified", "verified"]);
});

needsSandbox.test(
  "grade gives the release's scores under a named metric, a custom one and an imported grader",
  async () => {
    const { at, printed } = await unpack();
    const [kiosk, ferry] = [at("data/kiosk-submission.csv"), at("data/ferry-submission.csv")];
    const graded = {
      grade: await heldout.grade(at(TASK), kiosk),
      gradeCustom: await heldout.grade(at("tasks/ferry-minutes"), ferry),
      gradeImported: await heldout.grade(at("imported/kiosk-takings"), kiosk),
      gradeInvalid: await heldout.grade(at(TASK), ferry),
    };
    expect(graded).toMatchObject(like(pick(printed, Object.keys(graded).join(" "))));
    expect(Object.values(graded).map(({ valid }) => valid)).toEqual([true, true, true, false]);
  },
);

needsSandbox.test("rebuild makes the same files from the release's recipe", async () => {
  const { at } = await unpack();
  const before = await readJson(at(TASK, "task.json"));
  const { results } = await heldout.rebuild(at(TASK));
  expect(results).toMatchObject([{ verdict: "verified", previous: expect.any(String) }]);
  const now = await readJson(at(TASK, "task.json"));
  expect(now.hashes).toEqual(before.hashes);
  expect(now).toMatchObject(like(before));
});

needsSandbox.test("calibrate gives the release's task formula 2, under a custom metric too, and lists it", async () => {
  const { at } = await unpack();
  const task = at("tasks/ferry-minutes");
  const before = await readJson(join(task, "task.json"));
  const [calibrated] = (await heldout.calibrate(task, { steps: 2, out: at("runs/calibrate") })).results;
  expect(calibrated).toMatchObject({ changed: true, reward: { formula: 2 } });
  expect(calibrated?.reward.test.best).toBeLessThanOrEqual(before.reward.test.baseline + 1e-9);
  expect((await readJson(join(task, "task.json"))).hashes).toEqual(before.hashes);
  expect((await readJson(at("tasks/index.json"))).tasks).toMatchObject([
    { id: "ferry-minutes", headroom: calibrated?.headroom, difficulty: calibrated?.difficulty, reviewed: false },
    { id: "kiosk-takings", headroom: null, difficulty: null, reviewed: true },
  ]);
});

needsSandbox.test("repeating a finished solve gives its result, with no new node or call", async () => {
  await using server = await startScriptedServer([]);
  const { at, printed } = await unpack(server.baseUrl);
  const work = () => filesIn(at("runs"), /^(finished|data)\/(nodes|journal|submission|solution)/);
  const before = await work();
  const options = { model: "engineer", baseUrl: server.baseUrl, folds: 1, steps: 3, out: at("runs/finished") };
  expect(await heldout.solve(at(TASK), options)).toMatchObject(like(printed.solve));
  expect(
    await heldout.solveData(at("data/ferry.csv"), {
      ...CLI_INTAKE,
      targets: ["minutes"],
      steps: 2,
      folds: 1,
      out: at("runs/data"),
    }),
  ).toMatchObject(like(printed.solveData));
  const byItsTask = await heldout.solve(at("runs/data/task"), { steps: 2, folds: 1, out: at("runs/data") });
  expect(byItsTask.score).toBe(printed.solveData.score);
  expect(await work()).toEqual(before);
  expect(server.requests).toEqual([]);
});

needsSandbox.test(
  "a paused search keeps its nodes, pays for no journalled call, and ends as the release ends it",
  async () => {
    await using server = await startScriptedServer(replyTo);
    const { at, printed } = await unpack(server.baseUrl);
    const work = (only: RegExp) => filesIn(at("runs/paused"), only);
    const [nodes, calls] = [await work(/^nodes\/.*node\.json$/), await work(/^journal\//)];
    expect([Object.keys(nodes).length, Object.keys(calls).length]).toEqual([2, 3]);

    const options = { model: "engineer", baseUrl: server.baseUrl, strategy: "aide", folds: 1, steps: 4 };
    const result = await heldout.solve(at(TASK), { ...options, out: at("runs/paused") });
    expect(result).toMatchObject(
      like(pick(printed.resumedSolve, "score reward validationScore winner nodes modelCalls")),
    );
    expect(await work(/./)).toMatchObject({ ...nodes, ...calls });
    expect(server.requests).toHaveLength(1);
    expect(await readFile(at("runs/paused/nodes/2/node.json"), "utf8")).toContain("time.sleep");
  },
);

needsSandbox.test("repeating generate gives the same tasks and rejections, and does nothing again", async () => {
  await using server = await startScriptedServer([]);
  const { at, printed } = await unpack(server.baseUrl);
  const work = () => filesIn(at("tasks"), /^(kiosk|ferry)|\/calls\//);
  const [before, index] = [await work(), await readJson(at("tasks/index.json"))];

  const roles = Object.entries(ROLES).map(([role, model]) => `--role ${role}=${model}`);
  const line = `generate data/kiosk.csv ${roles.join(" ")} --base-url ${server.baseUrl} --out tasks`;
  const result = await repeat(line, at());
  expect(result).toMatchObject(like(printed.generate));
  expect(result).toMatchObject({
    tasks: [
      {
        warnings: [{ code: "test-small" }, { code: "strong-column" }],
        repairs: [{ findings: [{ code: "target-from-columns" }] }],
      },
    ],
    rejected: [{ defects: [{ code: "no-signal" }] }],
  });

  const events: string[] = [];
  const custom = await heldout.generate(at("data/ferry.csv"), {
    ...{ ...CLI_INTAKE, out: at("tasks"), recipe: at("data/ferry-recipe.json") },
    onEvent: ({ type }) => void events.push(type),
  });
  expect(custom).toMatchObject(like(printed.generateCustom));
  expect(events).not.toContain("gate-started");

  expect(await work()).toEqual(before);
  expect(await readJson(at("tasks/index.json"))).toMatchObject(index);
  expect(server.requests).toEqual([]);
});

needsSandbox.test("a paused factory run continues from its checkpoint, with the defects that it held", async () => {
  await using server = await startScriptedServer(replyTo);
  const { at, printed } = await unpack(server.baseUrl);
  const verified: string[] = [];
  const result = await heldout.generate(at("data/kiosk.csv"), {
    ...{ ...CLI_INTAKE, out: at("paused-tasks"), roles: ROLES, baseUrl: server.baseUrl, calibrationSteps: 0 },
    onEvent: (event) => void (event.type === "gate-started" && event.gate === "structure" && verified.push(event.path)),
  });
  const { tasks, rejected, funnel, usage } = printed.resumedGenerate;
  expect(result).toMatchObject(like({ tasks, rejected, funnel, usage: { calls: usage.calls } }));
  expect(server.requests.map(({ body }) => body.model)).toEqual(printed.resumedGenerateCalls);
  expect(server.requests[0]?.text).toContain("`cash` + `card` equals `takings` on every row.");
  // Starting again would replay the journal to the same end, but would put all three drafts through the gates.
  expect(verified).toEqual([expect.stringContaining("kiosk-takings")]);
  const hashesIn = async (out: string) => (await readJson(at(out, "kiosk-takings/task.json"))).hashes;
  // The repair writes a recipe of today's format, whose description says more.
  const described = { "public/description.md": expect.any(String) };
  expect(await hashesIn("paused-tasks")).toEqual({ ...(await hashesIn("tasks")), ...described });
});

needsSandbox.test("an arena is rated the same, is repeated without a match, and replays to its scores", async () => {
  await using server = await startScriptedServer([]);
  const { at, printed } = await unpack(server.baseUrl);
  const out = at("runs/arena");
  const before = await filesIn(join(out, "matches"));
  expect(await heldout.rate(out)).toMatchObject(like(printed.rate));
  expect(await heldout.replayArena(out)).toMatchObject(like(printed.replay));

  const models = ["builtin/constant", "builtin/linear", "engineer"];
  const budget = { steps: 1, folds: 1, workers: availableParallelism() };
  const result = await heldout.arena(at(TASK), { models, baseUrl: server.baseUrl, ...budget, out });
  expect(result).toMatchObject(like(printed.arena));
  expect(result.ratings).toHaveLength(3);
  expect(await filesIn(join(out, "matches"))).toEqual(before);
  expect(server.requests).toEqual([]);
});

needsSandbox.test("trajectories writes the release's rows", async () => {
  const { at, printed } = await unpack();
  const result = await heldout.trajectories(at("runs"), { tasks: at("tasks"), out: at("rows.jsonl") });
  expect(result).toMatchObject({ ...printed.trajectories, rows: 6, unrewarded: [] });
  const rows = (await readFile(result.path, "utf8")).trim().split("\n");
  expect(rows.map((row) => JSON.parse(row))).toMatchObject(like(printed.trajectoryRows));
});

needsSandbox.test("a split is served by its sets, and repeating it moves no task", async () => {
  const { at, printed } = await unpack();
  const sets = { training: "ferry-minutes", evaluation: "kiosk-takings" };
  for (const set of ["training", "evaluation"] as const) {
    await using server = await heldout.serve(at("runs/split/split.json"), { set });
    expect(await (await fetch(`${server.url}/tasks`)).json()).toMatchObject({
      tasks: [{ id: sets[set], rewarded: true }],
    });
  }
  const again = await heldout.split(at("tasks"), { out: at("runs/split"), evaluationFraction: 0.5 });
  expect(again).toMatchObject(printed.split);
});

const SHOWN: Record<string, string> = {
  factory: "name funnel tasks",
  task: "name verdict reason metric rows targets split description sample hiddenColumns ladder noise anchors gates findings repairs",
  search: "name state task engineer strategy metric result nodes",
  node: "index parent operator outcome score plan code parentCode detail output usage calls",
  arena: "name state budget contestants tasks matches report",
};

test("the viewer shows the release's figures for its factories, tasks, searches and arena", async () => {
  const { at, printed } = await unpack();
  await using viewer = await heldout.view(at());
  const documents = await documentsAt(viewer.url);

  // Addresses are not a stable interface, so documents are matched by kind and order.
  const ofKind = (all: Record<string, Json>, kind: string) =>
    Object.entries(all).flatMap(([path, document]) => (path.startsWith(`${kind}/`) ? [document] : []));
  // The release called the work of a paused run pending.
  const released = JSON.parse(
    JSON.stringify(printed.view)
      .replaceAll('"verdict":"pending"', '"verdict":"stopped"')
      .replace(/"pending":\d+/g, '"pending":0'),
  );
  for (const [kind, fields] of Object.entries(SHOWN)) {
    const wanted = ofKind(released, kind).map((document) => pick(document, fields));
    expect(wanted, kind).not.toEqual([]);
    // The release also sent a finding's `repair`, which no page draws, and a `strategy` for contestants that use none.
    const dropped = kind === "arena" ? "strategy" : "repair";
    expect(ofKind(documents, kind), kind).toMatchObject(like(wanted, "id", "search", dropped));
  }
  expect(Object.values(documents).flatMap(({ problems }) => problems)).toEqual([]);
});
