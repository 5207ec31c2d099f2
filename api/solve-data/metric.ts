import { wordsOf } from "../../intake/names.ts";
import type { Card } from "../../intake/types.ts";
import { listed, quoted } from "../../intake/wording.ts";
import { mentions } from "../../pipeline/builtin/card.ts";
import { inputError } from "../../runtime/errors.ts";
import { findMetric, METRICS } from "../../task/metrics/index.ts";
import type { Chosen, DataRequest } from "./request.ts";

export const USUAL_METRIC = "by default; --metric asks for another";

const LONGEST_NAME_WORDS = 6;
/** Names of metrics that are also ordinary words. In prose they count only in capitals. */
const EVERYDAY = /^([Mm]ap|[Aa]p|[Ee]m|[Aa]cc)$/;
/** Beside a metric's name, each makes it another metric. */
const QUALIFIER = /^(weighted|normali[sz]ed|relative|scaled|partial|adjusted|median|negative|micro|pr|log|top\d+)$/i;
const OF_LOGARITHMS = /\b(between|of|on)\b.*\blog(arithms?)?\b|\blog(arithmic)? (scale|space|transformed)/i;

/** The metrics that a text names. One that the library lacks is given as it is written. */
function metricsIn(text: string, columns: string[]): string[] {
  const sentences = text.replace(/https?:[^\s)]+/g, " ").split(/[.!?](?:\s|$)|\n/);
  const found = sentences.flatMap((sentence) => metricsInSentence(sentence, columns));
  // "RMSE between the logarithms" in one sentence, and "RMSE" for short in the next.
  return [...new Set(found)].filter((name) => name !== "rmse" || !found.includes("rmsle"));
}

function metricsInSentence(sentence: string, columns: string[]): string[] {
  const words = sentence.replace(/\btop\W(?=\d)/gi, "top").match(/[\p{L}\p{N}]+(@\d+)?/gu) ?? [];
  const mentioned = columns.filter((name) => mentions(sentence, name)).map(wordsOf);
  const isLogged = mentioned.some((name) => name.includes("log"));
  const names: string[] = [];
  for (let start = 0; start < words.length; start++) {
    const phrases = Array.from({ length: LONGEST_NAME_WORDS }, (_, more) => words.slice(start, start + more + 1));
    const phrase = phrases.findLast((each) => libraryName(each.join(" "))) ?? [];
    const written = phrase.join(" ");
    const isColumn = mentioned.some((name) => name.join() === wordsOf(written).join());
    if (written === "" || EVERYDAY.test(written) || isColumn) continue;

    const [name, after] = [libraryName(written) ?? "", words.slice(start + phrase.length)];
    const beside = [words[start - 1], after[0]].find((word = "") => QUALIFIER.test(word));
    const ofLogarithms = findMetric(name)?.target === "numbers" && !isLogged && OF_LOGARITHMS.test(after.join(" "));
    const qualifier = (beside ?? (ofLogarithms && name !== "rmsle" ? "log" : "")).toLowerCase();
    names.push(qualifier === "" ? name : qualifier === "log" && name === "rmse" ? "rmsle" : `${qualifier} ${written}`);
    start += phrase.length - 1;
  }
  return names;
}

/** Our spelling of a name, with its cut-off if it has one. */
export function libraryName(written: string): string | undefined {
  const [, stem = written, cutOff = ""] = /^(.+)(@\d+)$/.exec(written) ?? [];
  const metric = findMetric(stem);
  return metric && metric.name + cutOff;
}

/** The metric that the flag, the goal or the folder's description names. `columns` are not taken for metrics. */
export function namedMetric(request: DataRequest, card?: Card, columns: string[] = []): Chosen<string> | undefined {
  const { metric, goal = "" } = request;
  if (metric !== undefined) {
    const [only = metric, other] = metricsIn(metric, columns);
    return { value: libraryName(metric) ?? (other ? metric : only), why: "from --metric" };
  }
  const inGoal = metricsIn(goal, columns);
  if (inGoal.length > 1) {
    throw inputError(
      "ambiguous-metric",
      `The goal names several metrics: ${listed(inGoal)}.`,
      "Choose one with --metric.",
    );
  }
  if (inGoal[0]) return { value: inGoal[0], why: "from the goal" };
  // A description may mention a metric in passing, as when it gives earlier results.
  const statements = card?.text.match(/^#+ *(evaluation|metric).*\n+.+|^.*\b(evaluated|scored|metric)\b.*/gim) ?? [];
  const [inCard, rival] = metricsIn(statements.join("\n"), columns);
  if (rival) {
    throw inputError(
      "ambiguous-metric",
      `${card?.file} names both ${inCard} and ${rival}.`,
      "Choose one with --metric.",
    );
  }
  return inCard === undefined ? undefined : { value: inCard, why: `from ${card?.file}` };
}

/** Refuses a metric that the harness cannot work out, and a direction that contradicts one that it can. */
export function requireKnown(metric: Chosen<string>, { direction }: DataRequest): Chosen<string> {
  const known = findMetric(metric.value.replace(/@\d+$/, ""));
  if (!known) {
    throw inputError(
      "unknown-metric",
      `There is no metric ${quoted(metric.value)} (${metric.why}). The metrics are ${METRICS.map(({ name }) => name).join(", ")}.`,
      "Give one of them to --metric; or add --direction and --model, and scripts will work it out themselves.",
    );
  }
  if (direction === undefined || direction === known.direction) return metric;
  const message = `--direction is ${direction}, but for ${known.name} ${known.direction} is better.`;
  throw inputError("wrong-direction", message, "Leave out --direction.");
}
