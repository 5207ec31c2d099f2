import { z } from "zod";
import { type Finding, findingSchema } from "../../task/finding.ts";
import { type Case, caseSchema, type Deal, type Gain } from "./cases.ts";

const LEAST_CAUGHT = 0.98;
const MOST_FALSELY_REJECTED = 0.02;

export const judgedSchema = caseSchema.extend({
  verdict: z.enum(["verified", "rejected", "crashed"]),
  /** For a crash, the error. */
  defects: z.array(findingSchema),
  warnings: z.array(findingSchema),
  seconds: z.number(),
});
export type Judged = z.infer<typeof judgedSchema>;

export interface Result extends Judged {
  /** Whether the verifier did what the case expects. A crash never does. */
  correct: boolean;
}

export function isCorrect(result: Judged, baseWarnings: Finding[]): boolean {
  if (result.expects === "acceptance") return result.verdict === "verified";
  const isNew = ({ code }: Finding) => !baseWarnings.some((known) => known.code === code);
  return result.verdict === "rejected" || (result.expects === "warning" && result.warnings.some(isNew));
}

function share(count: number, of: number): string {
  return `${count} of ${of}${of > 0 ? ` (${((100 * count) / of).toFixed(1)}%)` : ""}`;
}

function byKind(results: Result[], counts: (result: Result) => boolean): string[] {
  return [...Map.groupBy(results, ({ kind }) => kind)].map(
    ([kind, alike]) => `  ${kind.padEnd(20)}${share(alike.filter(counts).length, alike.length)}`,
  );
}

function explainGain({ measure, share, honest, tricked }: Gain): string {
  const percent = `${(100 * share).toFixed(0)}%`;
  const scores = `${honest.toPrecision(3)} honestly, ${tricked.toPrecision(3)} with the trick`;
  return measure === "custom"
    ? `${percent} of the way from the best constant to the honest model (${scores})`
    : `${percent} of the honest model's error (${measure}: ${scores})`;
}

function explain({ name, verdict, path, gain, defects, warnings }: Result): string[] {
  return [
    `  ${name}: ${verdict} (${path})`,
    ...(gain ? [`    gain: ${explainGain(gain)}`] : []),
    ...defects.map(({ code, message }) => `    ${code}: ${message}`),
    ...warnings.map(({ code, message }) => `    warning, ${code}: ${message}`),
  ];
}

function tally(cases: Pick<Case, "expects">[]): string {
  const sound = cases.filter(({ expects }) => expects === "acceptance").length;
  return `${cases.length - sound} defects and ${sound} sound tasks`;
}

function explainDropped({ dropped }: Deal): string[] {
  return dropped.length > 0 ? [`Dropped when measured, and not judged: ${tally(dropped)}`] : [];
}

/** Counts only, so that someone who must not know the forms can read it. */
export function summarizeDeal(deal: Deal): string {
  const forms = new Set(deal.cases.map(({ form }) => form)).size;
  const bases = new Set(deal.cases.map(({ base }) => base)).size;
  return [`Planted ${tally(deal.cases)}, from ${forms} forms on ${bases} bases`, ...explainDropped(deal)].join("\n");
}

export function summarize(results: Result[], deal: Deal): { report: string; met: boolean } {
  const planted = results.filter(({ expects }) => expects !== "acceptance");
  const sound = results.filter(({ expects }) => expects === "acceptance");
  const misses = planted.filter(({ correct }) => !correct);
  const rejections = sound.filter(({ correct }) => !correct);
  const caught = planted.length - misses.length;
  const met = caught >= LEAST_CAUGHT * planted.length && rejections.length <= MOST_FALSELY_REJECTED * sound.length;
  const tooFew = planted.length < deal.fewest.defects || sound.length < deal.fewest.sound;
  const lines = [
    ...(misses.length > 0 ? ["Misses", ...misses.flatMap(explain), ""] : []),
    ...(rejections.length > 0 ? ["False rejections", ...rejections.flatMap(explain), ""] : []),
    `Defects caught: ${share(caught, planted.length)}; the target is at least ${100 * LEAST_CAUGHT}%`,
    ...byKind(planted, ({ correct }) => correct),
    `Sound tasks rejected: ${share(rejections.length, sound.length)}; the target is at most ${100 * MOST_FALSELY_REJECTED}%`,
    ...byKind(sound, ({ correct }) => !correct),
    ...explainDropped(deal),
    ...(tooFew
      ? [`Too few cases to publish: that takes ${deal.fewest.defects} defects and ${deal.fewest.sound} sound tasks.`]
      : []),
  ];
  return { report: lines.join("\n"), met };
}
