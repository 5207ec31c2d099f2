import { z } from "zod";
import { shuffled } from "../../../runtime/random.ts";
import { isBetter } from "../../../task/reward.ts";
import type { Facts, ScoredNode } from "../../search/node.ts";
import { type Entry, entrySchema } from "../knowledge/index.ts";
import { ancestors } from "../lineage.ts";
import type { Turn } from "../strategy.ts";
import { vetting } from "./prompts.ts";
import type { Settings } from "./settings.ts";

/** The chance of giving an invalid trick another try, when no other is left. */
const SECOND_CHANCE = 0.5;

export async function sampleMethods(turn: Turn, settings: Settings): Promise<Entry[]> {
  return shuffled(await retrieve(turn, "method", settings.methods), turn.random).slice(0, settings.methodsPerDraft);
}

/** At most one trick for improving `parent`, and the notes by which later turns know what became of it. */
export async function chooseTrick(
  turn: Turn,
  parent: ScoredNode,
  settings: Settings,
): Promise<{ knowledge: Entry[]; notes?: Facts }> {
  const trick = turn.random() < settings.trickProbability && (await drawTrick(turn, parent, settings));
  if (!trick) return { knowledge: [] };
  const question = { ...vetting(parent, trick), attempts: settings.answerAttempts };
  const verdict = settings.vetTricks ? await turn.ask(question) : undefined;
  if (verdict?.fits === false) return { knowledge: [], notes: { unfitTrick: trick.id } };
  return { knowledge: [trick], notes: { trick: trick.id } };
}

async function drawTrick(turn: Turn, parent: ScoredNode, settings: Settings): Promise<Entry | undefined> {
  // Read from the parent's own line, so that a trick tried on one branch stays open to its siblings.
  const line = [parent, ...ancestors(parent, turn.nodes)];
  const children = turn.nodes.filter((node) => line.some(({ index }) => index === node.parent));
  const spent = [...line.map(({ notes }) => notes?.trick), ...children.map(({ notes }) => notes?.unfitTrick)];
  const unused = (await retrieve(turn, "trick", settings.tricks)).filter(({ id }) => !spent.includes(id));

  const invalid = invalidTricks(turn);
  const valid = unused.filter(({ id }) => !invalid.includes(id));
  if (valid.length === 0 && turn.random() >= SECOND_CHANCE) return undefined;
  return shuffled(valid.length > 0 ? valid : unused, turn.random)[0];
}

/** The tricks whose script, once it worked, did not beat the one that it set out to improve. */
function invalidTricks({ ranked, nodes, brief }: Turn): unknown[] {
  return ranked.flatMap((node) => {
    const attempt = [node, ...ancestors(node, nodes)].find(({ operator }) => operator !== "debug");
    const before = ranked.find(({ index }) => index === attempt?.parent);
    const failed = before && !isBetter(node.validationScore, before.validationScore, brief.scoring.direction);
    return failed ? (attempt?.notes?.trick ?? []) : [];
  });
}

/** Once in a run, so that a resumed one keeps its entries even if the knowledge base has changed. */
function retrieve(turn: Turn, kind: "trick" | "method", limit: number): Promise<Entry[]> {
  return turn.once(`${kind}s`, z.array(entrySchema), async () => {
    const entries = (await turn.knowledge()).retrieve(turn.brief, { kind, limit });
    await turn.report({ [`${kind}s`]: entries.map(({ id }) => id) });
    return entries;
  });
}
