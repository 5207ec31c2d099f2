import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { SolverEvent } from "../../solver/events.ts";
import type { SearchNode } from "../../solver/search/node.ts";
import { rootOf } from "../../solver/strategies/lineage.ts";
import type { StrategySettings } from "../../solver/strategies/strategy.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { type ScriptedRequest, type ScriptedServer, startScriptedServer } from "../support/scripted-server.ts";
import { edit, reply, slopeScript, slopeTask } from "./fixtures.ts";
import {
  type Answers,
  inTurn,
  playSlope,
  requestKinds,
  type SlopeRun,
  slopeOf,
  solveSlope,
  sortedPrompts,
  whole,
} from "./slope-runs.ts";

const JOBS = {
  draftPlan: /^Plan a solution/,
  debugPlan: /^Check the script against/,
  improvePlan: /^Plan (how to apply|one change)/,
  tuningPlan: /^Tune the two/,
  vet: /^Say whether the trick/,
  complexity: /^Rate how hard/,
  split: /^We will write the whole script/,
  step: /^Write step/,
  code: /^Carry out this plan/,
};

const rated = (task: number, plan: number) => JSON.stringify({ task, plan });
const split = (...goals: string[]) =>
  JSON.stringify({ steps: goals.map((goal) => ({ goal, trains: goal === "Train." })) });
const tricksOf = (nodes: SearchNode[]) => nodes.map(({ notes }) => notes?.trick);

const { kindOf, asked, serve } = requestKinds(JOBS);

/** The true slope is 3. A draft has slope 1, and by default each change adds `gain`. */
function startModel(answers: Answers<keyof typeof JOBS> = {}, gain = 0.125) {
  return serve({
    draftPlan: () => "Fit a line.",
    debugPlan: () => "Remove the raise.",
    improvePlan: () => "Steepen the line.",
    tuningPlan: () => "Try three slopes.",
    vet: () => JSON.stringify({ reason: "It suits.", fits: true }),
    complexity: () => rated(1, 2),
    code: ({ text }) => whole(text.includes("# Current script") ? slopeOf({ code: text }) + gain : 1),
    ...answers,
  });
}

function solve(server: ScriptedServer, strategySettings: StrategySettings, options: SlopeRun = {}) {
  return solveSlope(server, { strategy: "automind", strategySettings, ...options });
}

function play(server: ScriptedServer, strategySettings: StrategySettings, options: SlopeRun = {}) {
  return playSlope(server, { strategy: "automind", strategySettings, ...options });
}

const ALWAYS_A_TRICK = { drafts: 1, greedyProbability: 1, trickProbability: 1 };

needsSandbox.test(
  "automind plans from methods, codes a complex plan in checked steps, and debugs by edits",
  async () => {
    const [opening = "", closing] = slopeScript(2).split("slope = 2\n");
    await using server = await startModel({
      complexity: inTurn(rated(4, 3.5), rated(3, 4), rated(1, 1)),
      split: () => split("Load.", "Prepare.", "Train.", "Submit."),
      step: inTurn(
        reply(`${opening}print("rows", len(train))\n`),
        reply("slope = unknown\n"),
        reply("slope = 2\n"),
        reply(`${closing}`),
      ),
      code: inTurn(
        reply(slopeScript(2.5, { before: "raise ValueError('no')" })),
        edit("raise ValueError('no')", "pass"),
        whole(2.75),
      ),
    });
    const { nodes, solution } = await solve(
      server,
      { ...ALWAYS_A_TRICK, drafts: 2 },
      { executor: sharedExecutor(), steps: 4 },
    );

    expect(server.requests.map(kindOf)).toEqual([
      ...["draftPlan", "complexity", "split", "step", "step", "step", "step"],
      ...["draftPlan", "complexity", "code"],
      ...["debugPlan", "complexity", "code"],
      ...["vet", "improvePlan", "code"],
    ]);
    expect(nodes.map((node) => [node.operator, node.parent, node.stage, node.outcome, node.notes?.complexity])).toEqual(
      [
        ["draft", null, "stepwise", "scored", 3.75],
        ["draft", null, undefined, "exception", 3.5],
        ["debug", 1, undefined, "scored", 1],
        ["improve", 2, undefined, "scored", undefined],
      ],
    );
    expect(solution).toMatchObject({ winner: { index: 3 }, modelCalls: 16 });

    const [, second, retry, last] = asked(server, "step").map(({ text }) => text);
    expect(second).toContain("rows 140");
    expect(retry).toContain("NameError: name 'unknown' is not defined");
    expect(last).toContain("3. Train. Then: Submit.");
    expect(nodes[0]?.code).not.toContain("unknown");
    expect(nodes[0]?.plan).toBe("Fit a line.");
    expect(nodes[0]?.notes?.methods).toHaveLength(2);
    expect(asked(server, "draftPlan")[0]?.text).toContain("from sklearn");
    expect(asked(server, "code")[1]?.text).toContain("then your edits");
    const title = String(nodes[3]?.notes?.trick).replace(/.*: /, "");
    expect(server.requests.filter(({ text }) => text.includes(title)).map(kindOf)).toEqual([
      "vet",
      "improvePlan",
      "code",
    ]);
  },
);

needsSandbox.test("automind does not wait for the training step's check to finish", async () => {
  const slow = slopeScript(3, { before: "time.sleep(1)" });
  await using server = await startModel({ split: () => split("Train."), step: inTurn(reply(slow)) });
  const { nodes } = await solve(
    server,
    { coding: "stepwise", trialSeconds: 0.2 },
    { executor: sharedExecutor(), steps: 1 },
  );
  expect(nodes.map(({ outcome }) => outcome)).toEqual(["scored"]);
});

describe("automind", () => {
  test("uses a trick once on a lineage", async () => {
    await using server = await startModel();
    const { nodes, findings } = await play(server, { ...ALWAYS_A_TRICK, tricks: 3 }, { steps: 6 });
    expect(nodes.map(({ parent }) => parent)).toEqual([null, 0, 1, 2, 3, 4]);
    expect(new Set(tricksOf(nodes.slice(1, 4)))).toEqual(new Set(findings.tricks as string[]));
    expect(tricksOf(nodes.slice(4))).toEqual([undefined, undefined]);
  });

  test("leaves a trick open to other branches, and to a parent whose child used it", async () => {
    await using server = await startModel();
    const { nodes } = await play(
      server,
      { ...ALWAYS_A_TRICK, tricks: 1, drafts: 2, greedyProbability: 0 },
      { steps: 10 },
    );
    const users = nodes.filter(({ notes }) => notes?.trick);
    expect(users.map((node) => rootOf(node, nodes).index).sort()).toEqual([0, 1]);

    await using failing = await startModel({ code: inTurn(whole(1), "No.", "No.", whole(2)) });
    const [, child, sibling] = tricksOf((await play(failing, { ...ALWAYS_A_TRICK, tricks: 1 }, { steps: 3 })).nodes);
    expect([typeof child, sibling]).toEqual(["string", child]);
  });

  test("marks a trick invalid if its script, once debugged, is no better, and then retries it half the time", async () => {
    const code = ({ text }: ScriptedRequest) =>
      text.includes("# Current script") ? reply(slopeScript(1, { before: "raise ValueError" })) : whole(1);
    await using server = await startModel({ code });
    const { nodes } = await play(server, { ...ALWAYS_A_TRICK, tricks: 4 }, { steps: 41 });
    const tricks = tricksOf(nodes.filter(({ operator }) => operator === "improve"));
    expect(new Set(tricks.slice(0, 4).filter(Boolean)).size).toBe(4);
    const retried = tricks.slice(4).filter(Boolean).length;
    expect(retried).toBeGreaterThanOrEqual(4);
    expect(retried).toBeLessThanOrEqual(12);
  });

  test("drops a trick that fails its vetting, and does not vet it again there", async () => {
    await using server = await startModel(
      { vet: () => JSON.stringify({ reason: "It does not.", fits: false }) },
      -0.125,
    );
    await play(server, { ...ALWAYS_A_TRICK, tricks: 1 }, { steps: 4 });
    expect(asked(server, "vet")).toHaveLength(1);
    expect(asked(server, "improvePlan").map(({ text }) => text.includes("# Advice"))).toEqual([false, false, false]);
  });

  test("stops debugging after four fixes in a row", async () => {
    let mark = 0;
    await using server = await startModel({ code: () => reply(slopeScript(mark++, { before: "raise ValueError" })) });
    const { nodes } = await play(server, { drafts: 1, coding: "one-shot" }, { steps: 6 });
    expect(nodes.map(({ parent }) => parent)).toEqual([null, 0, 1, 2, 3, null]);
    expect(asked(server, "complexity")).toEqual([]);
  });

  test("tunes the best node with a chance that grows with the working trees", async () => {
    await using server = await startModel();
    const { nodes } = await play(server, { drafts: 2, tuningProbability: 0.5, maxTuningProbability: 1 }, { steps: 7 });
    expect(nodes.slice(2).map(({ stage, parent }) => [stage, parent])).toEqual(
      [0, 2, 3, 4, 5].map((at) => ["tuning", at]),
    );
    expect(asked(server, "vet")).toEqual([]);
  });

  test("keeps to the most steps, and ends a node with its partial code if a step never runs", async () => {
    await using server = await startModel({
      complexity: () => "Hard to say.",
      split: () => split("A.", "B.", "C.", "D.", "Train."),
      step: inTurn(reply("a = 1\n"), "No code.", reply("raise ValueError(1)\n"), reply("raise ValueError(2)\n")),
    });
    const { nodes } = await play(server, { maxCodingSteps: 3 }, { steps: 1 });
    expect(asked(server, "step")[0]?.text).toContain("# Steps\n1. A.\n2. B.\n3. C. Then: D. Then: Train.\n");
    expect(nodes).toMatchObject([
      { code: "a = 1\n\nraise ValueError(2)\n", outcome: "exception", notes: { complexity: 5 } },
    ]);
  });

  test("ends the steps early if one of them is a whole script", async () => {
    await using server = await startModel({
      split: () => split("Load.", "Prepare.", "Train."),
      step: inTurn(reply('import csv\nopen("input/train.csv")  # submission.csv comes later\n'), whole(3)),
    });
    const { nodes } = await play(server, { coding: "stepwise" }, { steps: 1 });
    expect([asked(server, "step").length, nodes[0]?.validationScore]).toEqual([2, 0]);
  });

  test("works with a model that can only write whole scripts", async () => {
    let slope = 2;
    await using server = await startScriptedServer(() => whole(slope++ / 10));
    const { nodes } = await play(server, { ...ALWAYS_A_TRICK, answerAttempts: 1 }, { steps: 3 });
    expect(nodes.map(({ outcome }) => outcome)).toEqual(["scored", "scored", "scored"]);
    expect(nodes.map(({ plan }) => plan)).toEqual(["Fit a line.", "Fit a line.", "Fit a line."]);
  });

  test("asks and chooses the same whatever the private answers, and resumes with the notes that it began with", async () => {
    const knowledge = await tempFolder();
    await writeFile(join(knowledge, "ours.txt"), "Our lines are steep.");
    const settings = { drafts: 2, tuningProbability: 0.1 };
    const run = { steps: 12, workers: 2, knowledge };
    await using first = await startModel();
    const plain = await solve(first, settings, run);
    expect(sortedPrompts(first).join()).toContain("Our lines are steep.");

    await using second = await startModel();
    const shifted = { ...run, folder: await tempFolder(), task: await slopeTask({}, 100) };
    const stop = new AbortController();
    await solve(second, settings, { ...shifted, steps: 6 });
    const onEvent = (event: SolverEvent) => event.type === "node-started" && stop.abort();
    // Node 6 is stopped after its plan is paid for and before its code is.
    await expect(solve(second, settings, { ...shifted, steps: 7, onEvent, signal: stop.signal })).rejects.toThrow();
    await writeFile(join(knowledge, "ours.txt"), "Our lines are flat.");
    const resumed = await solve(second, settings, shifted);
    expect(resumed.solution.score).toBeGreaterThan(50);
    expect(resumed.nodes.map(({ parent }) => parent)).toEqual(plain.nodes.map(({ parent }) => parent));
    expect(sortedPrompts(second)).toEqual(sortedPrompts(first));
  });

  test("has prompts at node 200 no more than twice as long as at node 10", async () => {
    await using server = await startModel({ improvePlan: () => "Steepen the line a little. ".repeat(15) }, 2 ** -8);
    const { longestPrompt } = await play(server, { vetTricks: false }, { steps: 201 });
    expect(longestPrompt(190, 200)).toBeLessThanOrEqual(2 * longestPrompt(10, 10));
  });
});
