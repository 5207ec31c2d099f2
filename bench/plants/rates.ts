import type { Finding } from "../../task/finding.ts";
import type { Case } from "./cases.ts";

const LEAST_CAUGHT = 0.98;
const MOST_FALSELY_REJECTED = 0.02;
const FEWEST_DEFECTS = 300;
const FEWEST_SOUND = 150;

export interface Result extends Case {
  verdict: "verified" | "rejected" | "crashed";
  /** For a crash, the error. */
  defects: Finding[];
  warnings: Finding[];
  /** Whether the verifier did what the case expects. A crash never does. */
  correct: boolean;
  seconds: number;
}

export function isCorrect(result: Omit<Result, "correct">, baseWarnings: Finding[]): boolean {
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

function explain({ name, verdict, path, defects, warnings }: Result): string[] {
  return [
    `  ${name}: ${verdict} (${path})`,
    ...defects.map(({ code, message }) => `    ${code}: ${message}`),
    ...warnings.map(({ code, message }) => `    warning, ${code}: ${message}`),
  ];
}

export function summarize(results: Result[]): { report: string; met: boolean } {
  const planted = results.filter(({ expects }) => expects !== "acceptance");
  const sound = results.filter(({ expects }) => expects === "acceptance");
  const misses = planted.filter(({ correct }) => !correct);
  const rejections = sound.filter(({ correct }) => !correct);
  const caught = planted.length - misses.length;
  const met = caught >= LEAST_CAUGHT * planted.length && rejections.length <= MOST_FALSELY_REJECTED * sound.length;
  const tooFew = planted.length < FEWEST_DEFECTS || sound.length < FEWEST_SOUND;
  const lines = [
    ...(misses.length > 0 ? ["Misses", ...misses.flatMap(explain), ""] : []),
    ...(rejections.length > 0 ? ["False rejections", ...rejections.flatMap(explain), ""] : []),
    `Defects caught: ${share(caught, planted.length)}; the target is at least ${100 * LEAST_CAUGHT}%`,
    ...byKind(planted, ({ correct }) => correct),
    `Sound tasks rejected: ${share(rejections.length, sound.length)}; the target is at most ${100 * MOST_FALSELY_REJECTED}%`,
    ...byKind(sound, ({ correct }) => !correct),
    ...(tooFew
      ? [`Too few cases to publish: that takes ${FEWEST_DEFECTS} defects and ${FEWEST_SOUND} sound tasks.`]
      : []),
  ];
  return { report: lines.join("\n"), met };
}
