import { type BaseCheckpointSaver, END, Send, START, StateGraph } from "@langchain/langgraph";
import { type Branch, BranchState, DatasetState } from "./state.ts";
import type { Steps } from "./steps.ts";

/**
 *     brainstorm ─┬─ design ─ check (build, then the gates) ─┬─ publish
 *                 │     ▲        ▲                           ├─ reject, or restore a version that passed ─ publish
 *     a branch    │     │        └──────── refactor ◀────────┤
 *     a proposal  ⋮     └──── the idea itself is at fault ◀──┘
 */
export function pipelineGraph(steps: Steps, maxRepairs: number, checkpointer: BaseCheckpointSaver) {
  function afterCheck({ defects, warnings, repairs, stuck, lastPassed }: Branch) {
    const giveUp = lastPassed ? "restore" : "reject";
    const mayRepair = !stuck && repairs.length < maxRepairs;
    if (defects.length === 0) return mayRepair && warnings.some(steps.heeds) ? "refactor" : "publish";
    if (!mayRepair) return giveUp;
    if (!defects.every(({ repair }) => repair?.kind === "redesign")) return "refactor";
    return repairs.some(({ by }) => by === "designer") ? giveUp : "design";
  }
  const afterRole = (state: Branch) => (state.stuck ? afterCheck(state) : "check");

  const branch = new StateGraph(BranchState)
    .addNode("design", steps.design)
    .addNode("check", steps.check)
    .addNode("refactor", steps.refactor)
    .addNode("restore", steps.restore)
    .addNode("publish", steps.publish)
    .addNode("reject", steps.reject)
    .addEdge(START, "design")
    .addConditionalEdges("design", afterRole)
    .addConditionalEdges("check", afterCheck)
    .addConditionalEdges("refactor", afterRole)
    .addEdge("restore", "publish")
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
