import { describe, expect, test } from "vitest";
import { seededRandom } from "../../runtime/random.ts";
import { type Operator, rankNodes, type SearchNode } from "../../solver/node.ts";
import { findStrategy } from "../../solver/strategies/index.ts";
import type { StrategySettings } from "../../solver/strategies/strategy.ts";
import { node } from "./fixtures.ts";

async function choose(
  name: string,
  nodes: SearchNode[],
  settings: Partial<StrategySettings> = {},
  steps = 20,
  seed = 0,
) {
  const apply = (operator: Operator) => async (parent?: SearchNode) => ({
    operator,
    parent: parent?.index ?? null,
    written: { kind: "exhausted" as const },
  });
  const turn = { index: nodes.length, steps, nodes, ranked: rankNodes(nodes, "lower"), random: seededRandom(seed) };
  const operators = { draft: apply("draft"), debug: apply("debug"), improve: apply("improve") };
  const { operator, parent } = await findStrategy(name)({ ...turn, ...operators }, settings);
  return parent === null ? operator : `${operator} ${parent}`;
}

const scored = (...scores: number[]) => scores.map((validationScore, index) => node(index, { validationScore }));
const alwaysDebug = { drafts: 1, debugProbability: 1 };

describe("aide", () => {
  test("drafts five times, then improves the earliest of the best", async () => {
    expect(await choose("aide", scored(3, 1, 1, 2))).toBe("draft");
    expect(await choose("aide", scored(3, 1, 1, 2, 5))).toBe("improve 1");
  });

  test("debugs half the time, evenly among the broken leaves", async () => {
    const nodes = [...scored(1, 2, 3), node(3), node(4)];
    const choices = await Promise.all(Array.from({ length: 2000 }, (_, seed) => choose("aide", nodes, {}, 20, seed)));
    const share = (choice: string) => choices.filter((made) => made === choice).length / choices.length;
    expect(share("improve 0")).toBeCloseTo(0.5, 1);
    expect(share("debug 3")).toBeCloseTo(0.25, 1);
    expect(share("debug 4")).toBeCloseTo(0.25, 1);
  });

  test("gives up on a script after four fixes in a row", async () => {
    const chain = [node(0), ...[1, 2, 3, 4].map((index) => node(index, { operator: "debug", parent: index - 1 }))];
    expect(await choose("aide", chain.slice(0, 4), alwaysDebug)).toBe("debug 3");
    expect(await choose("aide", chain, alwaysDebug)).toBe("draft");
  });

  test("returns to a broken script when its fix held no code", async () => {
    const empty = node(1, { operator: "debug", parent: 0, code: "", outcome: "no-code" });
    expect(await choose("aide", [node(0), empty], alwaysDebug)).toBe("debug 0");
  });
});

test("default debugs and improves in a short search, and drafts as aide does in a long one", async () => {
  for (let seed = 0; seed < 10; seed++) expect(await choose("default", [node(0)], {}, 3, seed)).toBe("debug 0");
  expect(await choose("default", scored(1), {}, 3)).toBe("improve 0");
  expect(await choose("default", scored(1, 2, 3, 4), {}, 500)).toBe("draft");
  expect(await choose("default", scored(1, 2, 3, 4, 5), {}, 500)).toBe("improve 0");
});
