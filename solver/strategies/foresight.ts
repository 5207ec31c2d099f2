import { z } from "zod";
import { allEnded } from "../../runtime/abort.ts";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import type { Direction } from "../../task/schema.ts";
import { candidateInstruction, DATA_REPORT, judgePrompt } from "../engineers/llm/search-prompts.ts";
import { type Facts, rankNodes, type SearchNode } from "../search/node.ts";
import { knockout } from "./knockout.ts";
import type { Proposal, Steering, Turn } from "./strategy.ts";

export function foresightSettings(candidates: number) {
  return {
    candidates: z.int().min(1).max(50).default(candidates),
    /** How sure the judge must be before a candidate is put out. */
    confidence: z.number().min(0.5).max(1).default(0.7),
    dataReport: z.boolean().default(true),
    /** The chance that a beaten candidate is run too, as a node of its own, to see whether the judge was right. */
    auditProbability: z.number().min(0).max(1).default(0),
  };
}
type Settings = z.output<z.ZodObject<ReturnType<typeof foresightSettings>>>;

const verdictSchema = z.object({
  reasoning: z.string().optional(),
  winner: z.enum(["A", "B"]),
  confidence: z.number().min(0).max(1).optional(),
});

const notesSchema = z.object({
  /** On the chosen node: a candidate that it beat, to be run later. */
  runnerUp: z.object({ plan: z.string(), code: z.string() }).optional(),
  /** On that candidate's node: the node that it lost to. */
  lostTo: z.number().optional(),
});
const notesOf = (node: SearchNode) => notesSchema.parse(node.notes ?? {});

interface Candidate {
  variant: number;
  proposal: Proposal;
  plan: string;
  code: string;
}

/** Writes several improvements at once, and proposes the one that the model expects to score best. */
export async function predictThenVerify(
  turn: Turn,
  parent: SearchNode,
  settings: Settings,
  steering: Steering,
): Promise<Proposal> {
  const candidates = await writeCandidates(turn, parent, settings.candidates, steering);
  const report =
    settings.dataReport && candidates.length > 1
      ? await turn.once("data-report", z.string().optional(), (ask) =>
          ask({ role: "data-report", prompt: DATA_REPORT }),
        )
      : undefined;
  const best = await knockout(candidates, judgeOf(turn, parent, report, settings.confidence), turn.random);
  if (!best) return turn.improve(parent, steering);

  const { proposal } = best.entrant;
  const beaten = turn.random() < settings.auditProbability ? best.beaten.at(-1) : undefined;
  const runnerUp = beaten && { runnerUp: { plan: beaten.plan, code: beaten.code } };
  return { ...proposal, stage: "predicted", notes: { ...proposal.notes, candidates: candidates.length, ...runnerUp } };
}

async function writeCandidates(
  turn: Turn,
  parent: SearchNode,
  count: number,
  steering: Steering,
): Promise<Candidate[]> {
  const proposals = await allEnded(
    Array.from({ length: count }, (_, variant) =>
      turn.improve(parent, { ...steering, variant, instruction: candidateInstruction(variant) }),
    ),
  );
  return proposals
    .flatMap((proposal, variant) =>
      proposal.written.kind === "script" ? [{ ...proposal.written, proposal, variant }] : [],
    )
    .filter(({ code }, at, all) => all.findIndex((other) => other.code === code) === at);
}

/** Each pair is shown in both orders, and is decided only if both name the same script, so that position cannot win. */
function judgeOf(turn: Turn, parent: SearchNode, report: string | undefined, gate: number) {
  async function ask(first: Candidate, second: Candidate) {
    const role = `judge-${parent.index}-${first.variant}-${second.variant}`;
    const prompt = judgePrompt(report, first.code, second.code);
    const verdict = await turn.ask({ role, prompt, schema: verdictSchema, attempts: 2 });
    return verdict && { winner: verdict.winner === "A" ? first : second, confidence: verdict.confidence ?? 0.5 };
  }
  return async (a: Candidate, b: Candidate) => {
    const [one, other] = await allEnded([ask(a, b), ask(b, a)]);
    const sure = one && other?.winner === one.winner && (one.confidence + other.confidence) / 2 >= gate;
    return sure ? one.winner : undefined;
  };
}

/** A beaten candidate that is due to be run. It costs no call. */
export function claimAudit(turn: Turn): Proposal | undefined {
  const audited = new Set([...turn.nodes.map((node) => notesOf(node).lostTo), ...turn.claimed]);
  for (const node of turn.nodes) {
    const { runnerUp } = notesOf(node);
    if (!runnerUp || audited.has(node.index)) continue;
    turn.claim(node);
    const written = { kind: "script" as const, ...runnerUp, usage: NO_USAGE };
    return { operator: "improve", parent: node.parent, stage: "audit", notes: { lostTo: node.index }, written };
  }
  return undefined;
}

/** How often the judge was right. A pair in which both scripts failed, or both scored the same, says nothing. */
export function judgeRecord(nodes: readonly SearchNode[], direction: Direction): Facts {
  if (!nodes.some((node) => node.stage === "predicted")) return {};
  const verdicts = nodes.flatMap((loser) => {
    const { lostTo } = notesOf(loser);
    const chosen = nodes.find(({ index }) => index === lostTo);
    if (!chosen || chosen.validationScore === loser.validationScore) return [];
    return [rankNodes([chosen, loser], direction)[0] === chosen];
  });
  return { judgeChecked: verdicts.length, judgeRight: verdicts.filter(Boolean).length };
}
