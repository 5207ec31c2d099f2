import { z } from "zod";
import { shuffled } from "../../runtime/random.ts";
import { BOLDER_CHANGE, CROSSOVER } from "../engineers/llm/search-prompts.ts";
import type { ScoredNode, SearchNode } from "../search/node.ts";
import { claimAudit, foresightSettings, judgeRecord, predictThenVerify } from "./foresight.ts";
import { ancestors, children, claimBrokenLeaf } from "./lineage.ts";
import { drawByRank, parentsOf, partnerFor } from "./selection.ts";
import { defineStrategy, type Proposal, type Turn } from "./strategy.ts";

const STEPS_PER_DRAFT = 4;
const MOST_DRAFTS = 5;
const TRIES_BEFORE_BOLDER = 3;
/** Tricks are drawn from this many of the most relevant. */
const TRICK_POOL = 15;
/** A further candidate costs a call to write it, and two to judge it. */
const CALLS_PER_CANDIDATE = 3;

const probability = z.number().min(0).max(1);

const settings = z.object({
  drafts: z.int().positive().optional(),
  debugProbability: probability.optional(),
  maxDebugDepth: z.int().nonnegative().default(3),
  rankTemperature: z.number().nonnegative().default(0.5),
  /** The last steps build on the best node alone, as another would have no time to overtake it. */
  greedySteps: z.int().nonnegative().default(5),
  crossoverProbability: probability.default(0.15),
  /** Entries of the knowledge base shown to a draft, and to an improvement. */
  methods: z.int().nonnegative().default(1),
  tricks: z.int().nonnegative().default(3),
  /** Whether the best script of a head start may be a parent, which makes a prompt several times as long. */
  improveBuiltin: z.boolean().default(false),
  foresight: z.enum(["auto", "always", "never"]).default("auto"),
  /** Under `auto`, candidates are judged only where the parent's script took longer than this. */
  foresightSeconds: z.number().nonnegative().default(60),
  ...foresightSettings(4),
});
type Settings = z.output<typeof settings>;

/** Drafts, mends what is broken, and builds on a node drawn by rank: by crossing it with another branch, or by a change. */
async function policy(turn: Turn, chosen: Settings): Promise<Proposal> {
  const audit = claimAudit(turn);
  if (audit) return audit;

  const written = turn.nodes.filter((node) => !node.author).length + turn.pending;
  const drafts = chosen.drafts ?? Math.min(MOST_DRAFTS, Math.ceil(turn.steps / STEPS_PER_DRAFT));
  if (written < drafts) return draft(turn, chosen);

  // Until something works, mending a script is the shortest way to a submission.
  const working = turn.ranked.some((node) => !node.author);
  const mend = turn.random() < (chosen.debugProbability ?? (working ? 0.5 : 1));
  const broken = mend && claimBrokenLeaf(turn, chosen.maxDebugDepth);
  if (broken) return turn.debug(broken, { memory: ancestors(broken, turn.nodes).reverse() });

  const temperature = turn.steps - turn.index <= chosen.greedySteps ? 0 : chosen.rankTemperature;
  const parent = working && drawByRank(turn, parentsOf(turn, chosen.improveBuiltin), temperature);
  if (!parent) return draft(turn, chosen);

  const partner = turn.random() < chosen.crossoverProbability && partnerFor(parent, turn);
  if (!partner) return improve(turn, parent, chosen);
  const memory = familyOf(parent, turn);
  return turn.improve(parent, { stage: "crossover", others: [partner], instruction: CROSSOVER, memory });
}

export const defaultStrategy = defineStrategy(settings, policy, judgeRecord);

/** Drafts take turns among the methods that suit the task, so those written at the same time differ. */
async function draft(turn: Turn, { methods }: Settings): Promise<Proposal> {
  const suitable = (await turn.knowledge()).retrieve(turn.brief, { kind: "method", limit: MOST_DRAFTS * methods });
  const first = (turn.index * methods) % suitable.length;
  return turn.draft({ knowledge: [...suitable.slice(first), ...suitable.slice(0, first)].slice(0, methods) });
}

async function improve(turn: Turn, parent: ScoredNode, chosen: Settings): Promise<Proposal> {
  const memory = familyOf(parent, turn);
  const shown = new Set(memory.flatMap((node) => node.notes?.tricks));
  const relevant = (await turn.knowledge()).retrieve(turn.brief, { kind: "trick", limit: TRICK_POOL });
  const fresh = relevant.filter(({ id }) => !shown.has(id));
  // Drawn from the head of the list, so that workers on the same parent get different ones.
  const knowledge = shuffled(fresh.slice(0, 2 * chosen.tricks), turn.random).slice(0, chosen.tricks);
  const steering = { memory, knowledge, edits: true, notes: { tricks: knowledge.map(({ id }) => id) } };

  if (foresightPays(turn, parent, chosen)) return predictThenVerify(turn, parent, chosen, steering);
  const stuck = children(parent, turn.nodes).length >= TRIES_BEFORE_BOLDER;
  return turn.improve(parent, { ...steering, instruction: stuck ? BOLDER_CHANGE : undefined });
}

/** What led to the node, what has been tried on it and on its parent, and the head start's score to beat. */
function familyOf(parent: SearchNode, { nodes, ranked }: Turn): SearchNode[] {
  const toBeat = ranked.filter((node) => node.author).slice(0, 1);
  const line = [...ancestors(parent, nodes).reverse(), parent];
  return [...new Set([...toBeat, ...line, ...line.slice(-2).flatMap((node) => children(node, nodes))])];
}

/** Without a time limit the model's speed is not known, which keeps such a search repeatable. */
function foresightPays({ replySeconds = Infinity }: Turn, parent: SearchNode, chosen: Settings): boolean {
  if (chosen.foresight !== "auto") return chosen.foresight === "always";
  const callSeconds = CALLS_PER_CANDIDATE * (chosen.candidates - 1) * replySeconds;
  return parent.seconds > Math.max(chosen.foresightSeconds, callSeconds);
}
