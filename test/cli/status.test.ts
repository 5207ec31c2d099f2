import { expect, test } from "vitest";
import type { HeldoutEvent } from "../../api/index.ts";
import { narrate } from "../../cli/render/events.ts";
import { openStatus } from "../../cli/status.ts";
import { unrunNode } from "../../solver/search/node.ts";

function statusAfter(events: [seconds: number, event: object][]): string {
  let now = 0;
  const status = openStatus(() => now);
  for (const [seconds, event] of events) {
    now = seconds;
    status.update(event as HeldoutEvent, narrate(event as HeldoutEvent));
  }
  return status.text();
}

const match = { type: "match-finished", task: "t", contestant: "c", seed: 0, score: 1 };
const reply = (costUsd: number | null, replayed = false) => ({
  ...{ type: "model-reply", replayed },
  usage: { calls: 1, inputTokens: 1000, outputTokens: 200, costUsd },
});

test("time left follows this command's pace, and spending leaves out what was replayed", () => {
  const events: [number, object][] = [
    [0, { type: "arena-started", matches: 100, finished: 88 }],
    [10, reply(5, true)],
    [20, reply(0.25)],
    [60, match],
    [120, match],
  ];
  expect(statusAfter(events)).toBe("2:00 · 90 of 100 matches · about 10 min left · 1 call, 1,200 tokens · $0.25");
  expect(statusAfter(events.slice(0, 1))).toBe("0:00 · 88 of 100 matches");
  expect(statusAfter([...events, [120, reply(null)]])).toMatch(/2 calls, 2,400 tokens$/);
});

test("a search's time limit ends it before its steps do", () => {
  const node = unrunNode({ index: 0, parent: null, operator: "draft", outcome: "no-code" });
  expect(
    statusAfter([
      [0, { type: "search-started", steps: 500, resumedNodes: 0, secondsLeft: 60 }],
      [20, { type: "node-finished", node }],
    ]),
  ).toBe("0:20 · nodes: 1 · about 40 s left");
});
