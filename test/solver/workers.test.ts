import { expect, test } from "vitest";
import { z } from "zod";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import type { Engineer } from "../../solver/engineers/engineer.ts";
import { type SearchOptions, search } from "../../solver/search/validation-search.ts";
import type { Strategy } from "../../solver/strategies/strategy.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { slopeScript, slopeTask } from "./fixtures.ts";

const executor = sharedExecutor();
const task = await slopeTask();
const script = (code = slopeScript(3)) => ({ kind: "script" as const, plan: "", code, usage: NO_USAGE });
const TIMED = { timeLimitSeconds: 600 };

async function grow(engineer: Partial<Engineer>, options: Partial<SearchOptions>) {
  const whole = { id: "test", trusted: true, write: async () => script(), ...engineer };
  const usual = { executor, folder: await tempFolder(), steps: 3, seed: 0, folds: 1 };
  return (await search(task, { ...usual, engineer: whole, ...options })).nodes;
}

test("under a time limit a slow node holds up no other, and a free worker sees all that is finished", async () => {
  const lastAsked = Promise.withResolvers<void>();
  const seen: number[][] = [];
  const write: Engineer["write"] = async ({ index, nodes }) => {
    seen[index] = nodes.map((node) => node.index);
    if (index === 3) lastAsked.resolve();
    if (index === 0) await lastAsked.promise;
    return script();
  };
  await grow({ write }, { ...TIMED, workers: 2, steps: 4 });
  expect(seen).toEqual([[], [], [1], [1, 2]]);
});

test.each([
  [TIMED, [[], [0], [0, 1]]],
  [{}, [[], [], []]],
])("with %j, an engineer's own strategy is shown as under way %j", async (limit, expected) => {
  const shown: number[][] = [];
  const strategy: Strategy = (turn) => {
    shown.push(turn.underway.map(({ index }) => index));
    return turn.draft();
  };
  await grow({ strategy }, { ...limit, workers: 3 });
  expect(shown).toEqual(expected);
});

test.each([TIMED, {}])("with %j, two workers never mend the same leaf", async (limit) => {
  const write: Engineer["write"] = async ({ index }) => script(index === 0 ? "raise ValueError()\n" : undefined);
  const base = { ...limit, folder: await tempFolder(), strategySettings: { drafts: 1, debugProbability: 1 } };
  await grow({ write }, { ...base, steps: 2, workers: 2 });
  const nodes = await grow({ write }, { ...base, steps: 4, workers: 2 });
  expect(nodes.map(({ operator }) => operator)).toEqual(["draft", "draft", "debug", "improve"]);
});

test.each([TIMED, {}])(
  "with %j, a strategy that waits gets a turn for each node that ends, and can end the search",
  async (limit) => {
    let turns = 0;
    const strategy: Strategy = (turn) => {
      turns++;
      if (turn.pending > 0) return turn.wait();
      return turn.index < 3 ? turn.draft({ notes: { seen: turn.nodes.length } }) : turn.end();
    };
    const nodes = await grow({ strategy }, { ...limit, workers: 3, steps: 50 });
    expect(nodes.map(({ notes }) => notes?.seen)).toEqual([0, 1, 2]);
    expect(turns).toBeLessThanOrEqual(3 * 6);
  },
);

test("work that is done once is kept for a resumed run, and a partial script's time is counted", async () => {
  let done = 0;
  const strategy: Strategy = async (turn) => {
    const value = await turn.once("count", z.number(), async () => ++done);
    const { detail } = await turn.tryOut("print(open('input/train.csv').readline())\n1 / 0\n");
    return turn.draft({ notes: { value, detail } });
  };
  const folder = await tempFolder();
  await grow({ strategy }, { folder, steps: 1 });
  const nodes = await grow({ strategy }, { folder, steps: 2 });
  expect(nodes[1]?.notes).toEqual({ value: 1, detail: "ZeroDivisionError: division by zero" });
  expect(nodes[1]?.trialSeconds).toBeGreaterThan(0);
});
