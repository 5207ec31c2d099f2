// Makes stored.tar.gz by running the CLI of a checkout of the release (9e76aca) that has its packages installed:
//
//     node test/release/make-stored.ts /path/to/checkout
//
// It needs bubblewrap, and the right to make the folder MADE_IN, which it removes afterwards. The archive holds
// `project/`, as the release left it, and `printed.json`, which is what the release said of those folders.
// Make it again only to add a case, and only with the release: today's code would be agreeing with itself.

import { cp, glob, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { create } from "tar";
import { startScriptedServer } from "../support/scripted-server.ts";
import { ROLES, replyTo, ridgeOn } from "./model.ts";
import { ARCHIVE, documentsAt, MADE_IN } from "./project.ts";

const [checkout] = process.argv.slice(2);
if (!checkout) throw new Error("Give the path of a checkout of the release.");
const bin = resolve(checkout, "cli/bin.js");
const project = join(MADE_IN, "project");
const frozen = join(MADE_IN, "frozen");
const TASK = "tasks/kiosk-takings";
const NEVER = { content: "Too late.", delayMs: 600_000 };

let state = 2024;
function random(): number {
  state = (state * 48_271) % 2_147_483_647;
  return state / 2_147_483_647;
}

const table = (header: string, row: () => (string | number)[]) =>
  `${[header, ...Array.from({ length: 600 }, () => row().join(","))].join("\n")}\n`;

const kiosk = table("warmth,rain,staff,raffle,cash,card,takings", () => {
  const [warmth, rain, staff] = [random() * 30, random() * 10, 1 + Math.floor(random() * 4)];
  const takings = Math.round(300 + 12 * warmth - 9 * rain + 25 * staff + 260 * random());
  const cash = Math.round(takings * random());
  return [warmth.toFixed(2), rain.toFixed(2), staff, Math.floor(random() * 900), cash, takings - cash, takings];
});

const ferry = table("wind,cars,minutes", () => {
  const [wind, cars] = [random() * 40, Math.floor(random() * 90)];
  return [wind.toFixed(2), cars, (30 + 0.6 * wind + 0.2 * cars + 20 * random()).toFixed(1)];
});

const FERRY_RECIPE = {
  ...{ format: 1, id: "ferry-minutes", source: { kind: "table", table: "ferry" }, targets: ["minutes"] },
  ...{ metric: "custom", split: { kind: "random" }, withheld: [] },
  customMetric: {
    code: `def score(answers, submission):
    late = answers["minutes"].astype(float) - submission["minutes"].astype(float)
    if not (late.abs() < 1e6).all():
        raise ValueError("Minutes must be finite.")
    return float((late.abs() + late.clip(lower=0) / 2).mean())
`,
    ...{ direction: "lower", sampleValue: "50" },
    explanation:
      "The mean error in minutes, where a crossing that takes longer than predicted costs half as much again.",
  },
  description: { title: "Ferry crossings", story: "Each row is one crossing.", columns: [] },
};

let answer = replyTo;
await using server = await startScriptedServer((request) => answer(request));
const printed: Record<string, unknown> = { baseUrl: server.baseUrl };
const start = (args: string[]) =>
  execa(process.execPath, [bin, ...args, "--json"], { cwd: project, reject: false, timeout: 60_000 });
const words = (line: string) => line.split(" ");
const filesAt = (pattern: string) => Array.fromAsync(glob(pattern, { cwd: project }));

async function record(name: string, line: string, wanted = 0): Promise<void> {
  process.stderr.write(`heldout ${line}\n`);
  const { exitCode, stdout, stderr } = await start(words(line));
  if (exitCode !== wanted) throw new Error(`It exited with ${exitCode}:\n${stderr}\n${stdout}`);
  printed[name] = JSON.parse(stdout);
}

async function interrupt(line: string, isTime: (progress: string) => boolean | Promise<boolean>): Promise<void> {
  process.stderr.write(`heldout ${line}\n`);
  const running = start(words(line));
  let [progress, ended] = ["", false];
  running.stderr.on("data", (chunk) => {
    progress += chunk;
  });
  running.then(() => {
    ended = true;
  });
  while (!ended && !(await isTime(progress))) await setTimeout(10);
  running.kill("SIGINT");
  if (ended || (await running).exitCode !== 130) throw new Error(`It was not interrupted:\n${progress}`);
  answer = replyTo;
}

/** Writes a submission that is off by a few units on each row. */
async function submit(task: string, file: string): Promise<void> {
  const [header, ...rows] = (await readFile(join(project, task, "private/answers.csv"), "utf8")).trim().split("\n");
  const guesses = rows.map((row) =>
    row.replace(/[^,]+$/, (value) => (Number(value) * (0.85 + 0.3 * random())).toFixed(2)),
  );
  await writeFile(join(project, file), `${[header, ...guesses].join("\n")}\n`);
}

await mkdir(MADE_IN);
try {
  await mkdir(join(project, "data"), { recursive: true });
  await writeFile(join(project, "data/kiosk.csv"), kiosk);
  await writeFile(join(project, "data/ferry.csv"), ferry);
  await writeFile(join(project, "data/ferry-recipe.json"), JSON.stringify(FERRY_RECIPE));

  const url = `--base-url ${server.baseUrl}`;
  const roles = Object.entries(ROLES).map(([role, model]) => `--role ${role}=${model}`);
  const generate = `generate data/kiosk.csv ${roles.join(" ")} ${url}`;
  await record("generate", `${generate} --out tasks`);
  await record("generateCustom", "generate data/ferry.csv --recipe data/ferry-recipe.json --out tasks");
  await submit(TASK, "data/kiosk-submission.csv");
  await submit("tasks/ferry-minutes", "data/ferry-submission.csv");
  await record("split", "split tasks --evaluation-fraction 0.5 --out runs/split");
  await record("export", `export ${TASK} --format mle-bench --out exported`);
  // Without heldout's own files the export is a stranger's competition, whose grader the task must keep.
  for (const own of ["heldout-export.json", "prepared/private/heldout"])
    await rm(join(project, "exported/kiosk-takings", own), { recursive: true });
  await record(
    "import",
    "import exported --format mle-bench --definitions exported/kiosk-takings --direction lower --out imported",
  );
  await rm(join(project, "exported"), { recursive: true });

  // One branch has been rejected, and the other waits for the Refactor with its defects in the checkpoint.
  let refactorWaits = false;
  answer = (request) => {
    refactorWaits ||= request.body.model === ROLES.refactor;
    return request.body.model === ROLES.refactor ? NEVER : replyTo(request);
  };
  // A rejection is announced just before it is checkpointed.
  const hasRejected = (progress: string) => progress.includes("no-signal") && setTimeout(1000, true);
  await interrupt(`${generate} --out paused-tasks`, (progress) => refactorWaits && hasRejected(progress));

  const solve = `solve ${TASK} --model engineer ${url} --folds 1`;
  const scripts = [ridgeOn(["rainfall"]), ridgeOn(["warmth"]), ridgeOn(["warmth", "rain"])];
  answer = (request) => scripts.shift() ?? replyTo(request);
  await record("solve", `${solve} --steps 3 --out runs/finished`);

  // Two nodes are finished. The third's reply is in the journal, and its script is running.
  const pausedSolve = `${solve} --strategy aide --steps 4 --out runs/paused`;
  scripts.push(ridgeOn(["rain"]), ridgeOn(["snow"]), ridgeOn(["warmth"], "import time; time.sleep(0.3)"));
  await interrupt(pausedSolve, async () => (await filesAt("runs/paused/journal/**/*.json")).length === 3);
  await record("solveData", "solve --data data/ferry.csv --target minutes --steps 2 --folds 1 --out runs/data");

  // A script's cores are part of an arena's budget, and this many workers leave it one on any machine.
  const contestants = `--model builtin/constant --model builtin/linear --model engineer ${url}`;
  const budget = `--steps 1 --folds 1 --workers ${availableParallelism()}`;
  await record("arena", `arena ${TASK} ${contestants} ${budget} --out runs/arena`);

  await cp(project, join(frozen, "project"), { recursive: true });

  // The rest only records what the release makes of those folders.
  const viewer = start(["view", "."]);
  for await (const line of viewer.iterable()) {
    const [address] = /http:[^"]+/.exec(line) ?? [];
    if (!address) continue;
    printed.view = await documentsAt(address);
    viewer.kill("SIGINT");
  }
  await record("verify", "verify tasks");
  await record("grade", `grade ${TASK} data/kiosk-submission.csv`);
  await record("gradeCustom", "grade tasks/ferry-minutes data/ferry-submission.csv");
  await record("gradeImported", "grade imported/kiosk-takings data/kiosk-submission.csv");
  await record("gradeInvalid", `grade ${TASK} data/ferry-submission.csv`, 3);
  await record("rate", "rate runs/arena");
  await record("replay", "arena runs/arena --replay");
  await record("trajectories", "trajectories runs --tasks tasks --out rows.jsonl");
  const rows = (await readFile(join(project, "rows.jsonl"), "utf8")).trim().split("\n");
  printed.trajectoryRows = rows.map((row) => JSON.parse(row));
  await record("resumedSolve", pausedSolve);
  const asked = server.requests.length;
  await record("resumedGenerate", `${generate} --out paused-tasks`);
  printed.resumedGenerateCalls = server.requests.slice(asked).map(({ body }) => body.model);

  await writeFile(join(frozen, "printed.json"), JSON.stringify(printed));
  await create({ file: ARCHIVE, cwd: frozen, gzip: { level: 9 }, portable: true }, ["project", "printed.json"]);
} finally {
  await rm(MADE_IN, { recursive: true, force: true });
}
