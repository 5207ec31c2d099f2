import { chmod, readFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { writeAtomic, writeJson } from "../../runtime/files.ts";
import { writeSubmission } from "../submission-file.ts";
import {
  answerTable,
  attribution,
  copyOriginals,
  copyPublic,
  ship,
  shipGrader,
  writeTable,
  writeText,
} from "./contents.ts";
import type { ExportableTask } from "./exportable.ts";
import { notVerified } from "./findings.ts";
import type { ExportFormat } from "./format.ts";
import { describeReward, type Ladder, ladderOf } from "./ladder.ts";

const SUBMISSION = "/app/submission.csv";
const AGENT_SECONDS = 3600;
const BUILD_SECONDS = 1200;
const REQUIREMENTS = new URL("../../runtime/python/requirements.txt", import.meta.url);

const BASE_IMAGE = "FROM python:3.11-slim";

/** LightGBM needs libgomp. Harbor's terminal agents need tmux and asciinema, and will have no network to fetch them. */
async function packageLines(): Promise<string[]> {
  const packages = (await readFile(REQUIREMENTS, "utf8")).match(/^[\w.-]+==\S+/gm) ?? [];
  return [
    "RUN apt-get update && apt-get install -y --no-install-recommends asciinema libgomp1 tmux && rm -rf /var/lib/apt/lists/*",
    `RUN pip install --no-cache-dir ${packages.join(" ")}`,
  ];
}

function configOf({ name, title, spec, scoring }: ExportableTask, { verified }: Ladder): string {
  return stringify({
    schema_version: "1.4",
    artifacts: [SUBMISSION],
    task: { name: `heldout/${name}`, description: title, keywords: ["machine-learning", spec.modality ?? []].flat() },
    metadata: {
      heldout_id: spec.id,
      metric: scoring.metric,
      direction: scoring.direction,
      reward_anchors: verified ? "verified" : "stand-in",
      dataset: spec.source?.dataset,
      credit: spec.source?.credit,
      licence: spec.source?.licence,
    },
    agent: { timeout_sec: AGENT_SECONDS, user: "agent" },
    // In a container of its own, the grader is out of reach of whatever the agent left running or replaced.
    verifier: { environment_mode: "separate" },
    // Offline, an agent cannot look the labels up in the source dataset.
    environment: { build_timeout_sec: BUILD_SECONDS, network_mode: "no-network" },
  });
}

async function shipScript(file: string, to: string): Promise<void> {
  await ship(file, to);
  await chmod(to, 0o755);
}

async function writeEnvironment(task: ExportableTask, folder: string): Promise<void> {
  await copyPublic(task, join(folder, "input"));
  const workspace = ["RUN useradd --create-home agent && install -d -o agent /app", "WORKDIR /app"];
  const image = [BASE_IMAGE, ...(await packageLines()), ...workspace, "COPY --chown=agent input/ /app/input/"];
  await writeText(join(folder, "Dockerfile"), image.join("\n"));
}

async function writeTests(task: ExportableTask, { anchors }: Ladder, folder: string): Promise<void> {
  const { metricSource } = task;
  await writeTable(join(folder, "answers.csv"), answerTable(task));
  await writeJson(join(folder, "anchors.json"), { format: anchors.points ? 2 : 1, ...anchors });
  if (metricSource !== undefined) await writeAtomic(join(folder, "metric.py"), metricSource);
  await copyOriginals(task, folder);
  await shipGrader(task, folder);
  await shipScript("harbor_test.sh", join(folder, "test.sh"));
  const image = [BASE_IMAGE, ...(metricSource === undefined ? [] : await packageLines()), "COPY . /tests/"];
  await writeText(join(folder, "Dockerfile"), image.join("\n"));
}

export const harbor: ExportFormat = {
  name: "harbor",
  label: "Harbor",

  async write(task, folder) {
    const { description, scoring, grader } = task;
    const ladder = await ladderOf(task);
    const where = `## Where things are\n\nThe files are in \`/app/input/\`. Write your submission to \`${SUBMISSION}\`.`;
    await writeText(join(folder, "instruction.md"), description, attribution(task, description), where);
    await writeAtomic(join(folder, "task.toml"), configOf(task, ladder));
    await writeEnvironment(task, join(folder, "environment"));
    await writeTests(task, ladder, join(folder, "tests"));
    await writeSubmission(join(folder, "solution", "submission.csv"), scoring, grader.ids, grader.perfect());
    await shipScript("harbor_solve.sh", join(folder, "solution", "solve.sh"));

    const layout =
      "An agent gets `instruction.md` and `environment/`. The answers are in `tests/`, which runs in a container of " +
      "its own, and in `solution/`, which only Harbor's oracle gets. Neither container has a network.";
    const reward = ladder.verified
      ? describeReward(ladder.anchors, scoring.direction)
      : "The task was not verified, so the reward is a stand-in: a straight line from 0 at a label-blind score to 1 at a perfect one.";
    return {
      notes: [layout, `${reward} A missing or invalid submission earns 0.`],
      warnings: ladder.verified
        ? []
        : [notVerified({ consequence: "its reward is a straight line from a label-blind score to a perfect one" })],
    };
  },

  commands: (name) => [
    "# The oracle submits the answers and earns 1. For a real run, give another --agent and a --model.",
    `harbor run --path "$EXPORTS/${name}" --agent oracle`,
  ],
};
