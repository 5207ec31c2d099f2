import { type BaseCheckpointSaver, END, Send, START, StateGraph } from "@langchain/langgraph";
import { NO_TEST_GAIN } from "../../verifier/worth/findings.ts";
import { type Branch, BranchState, DatasetState } from "./state.ts";
import type { Steps } from "./steps.ts";

/**
 *     brainstorm ─┬─ design ─ check (build, then the gates) ─┬─ publish
 *                 │     ▲        ▲                           ├─ reject
 *     a branch    │     │        └──────── refactor ◀────────┤
 *     a proposal  ⋮     └──── the idea itself is at fault ◀──┘
 */
export function pipelineGraph(steps: Steps, maxRepairs: number, checkpointer: BaseCheckpointSaver) {
  function afterCheck({ defects, repairs, stuck }: Branch) {
    // Whatever is worth repairing is a defect, so a task that has passed is never put at risk again.
    if (defects.length === 0) return "publish";
    if (stuck || repairs.length >= maxRepairs) return "reject";
    // Changing a task until it gains on its test set would select on that set.
    if (defects.some(({ code }) => code === NO_TEST_GAIN)) return "reject";
    if (!defects.every(({ repair }) => repair?.kind === "redesign")) return "refactor";
    return repairs.some(({ by }) => by === "designer") ? "reject" : "design";
  }
  const afterRole = (state: Branch) => (state.stuck ? afterCheck(state) : "check");

  const branch = new StateGraph(BranchState)
    .addNode("design", steps.design)
    .addNode("check", steps.check)
    .addNode("refactor", steps.refactor)
    .addNode("publish", steps.publish)
    .addNode("reject", steps.reject)
    .addEdge(START, "design")
    .addConditionalEdges("design", afterRole)
    .addConditionalEdges("check", afterCheck)
    .addConditionalEdges("refactor", afterRole)
    .addEdge("publish", END)
    .addEdge("reject", END)
    .compile();

  return new StateGraph(DatasetState)
    .addNode("brainstorm", steps.brainstorm)
    .addNode("branch", branch)
    .addEdge(START, "brainstorm")
    .addConditionalEdges("brainstorm", ({ proposals }) => steps.branches(proposals).map((s) => new Send("branch", s)))
    .addEdge("branch", END)
    .compile({ checkpointer });
}
