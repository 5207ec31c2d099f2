import type { z } from "zod";
import type { Question } from "../../engineers/requests.ts";
import { rankNodes, type ScoredNode, type SearchNode } from "../../search/node.ts";
import type { Proposal, Turn } from "../strategy.ts";
import { type Order, stopLeak } from "./orders.ts";
import { leakage, linesOf } from "./questions.ts";
import type { Settings } from "./settings.ts";
import { makeNode, type Procedure } from "./waves.ts";

export interface Search {
  turn: Turn;
  settings: Settings;
}

/** The scored nodes, best first. The earlier wins a tie. */
export function rank({ turn }: Search, nodes: readonly SearchNode[]): ScoredNode[] {
  return rankNodes(nodes, turn.brief.scoring.direction);
}

/** Asks once in the whole run, so that every replay of the schedule gets the same answer. */
export function ask<T>(
  { turn, settings }: Search,
  question: Question<T> & { schema: z.ZodType<T> },
): Promise<T | undefined> {
  const attempts = settings.answerAttempts;
  return turn.once(question.role, question.schema.optional(), (askModel) => askModel({ ...question, attempts }));
}

/**
 * Has a script written and run, and debugs it while it fails. If that does not help, it rolls back and has the script
 * written afresh. It gives the last node, which is scored unless every attempt failed.
 */
export async function* carryOut(search: Search, order: Order): Procedure<SearchNode> {
  const { turn, settings } = search;
  const { parent, stage, goal, ...guidance } = order;
  const labels = { stage, notes: { goal }, memory: [] };
  const steering = { ...guidance, ...labels };
  const checked = (write: () => Promise<Proposal>) =>
    makeNode(async () =>
      settings.leakageCheck && stage !== "ensemble" ? checkLeakage(search, await write()) : write(),
    );

  for (let attempt = 1; ; attempt++) {
    let node = yield* checked(() => (parent ? turn.improve(parent, steering) : turn.draft(steering)));
    for (let round = 0; round < settings.debugRounds && node.outcome !== "scored" && node.code !== ""; round++) {
      const broken: SearchNode = node;
      const fix = yield* checked(() => turn.debug(broken, labels));
      // A reply that held no script leaves the broken one to be tried again.
      if (fix.code !== "") node = fix;
    }
    if (node.outcome === "scored" || attempt === settings.rollbackRounds) return node;
  }
}

/** Before a script is run, one call looks for a leak and a second rewrites the lines at fault. */
async function checkLeakage({ turn, settings }: Search, proposal: Proposal): Promise<Proposal> {
  if (proposal.written.kind !== "script") return proposal;
  const { code } = proposal.written;
  const verdict = await turn.ask({ ...leakage(code), attempts: settings.answerAttempts });
  const noted = (result: Proposal, leakage: string) => ({ ...result, notes: { ...result.notes, leakage } });
  if (!verdict?.leak) return noted(proposal, verdict ? "none" : "unchecked");
  const revised = await turn.revise(proposal, stopLeak(linesOf(code, verdict.leak), verdict.leak.reason));
  return noted(revised, revised === proposal ? "suspected" : "rewritten");
}
