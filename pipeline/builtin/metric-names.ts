import { wordsOf } from "../../intake/names.ts";
import type { Card } from "../../intake/types.ts";
import { listed } from "../../intake/wording.ts";
import { inputError } from "../../runtime/errors.ts";
import { findMetric } from "../../task/metrics/index.ts";
import type { Steering } from "../steering.ts";
import { mentions } from "./card.ts";
import type { Choice } from "./choice.ts";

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
function libraryName(written: string): string | undefined {
  const [, stem = written, cutOff = ""] = /^(.+)(@\d+)$/.exec(written) ?? [];
  const metric = findMetric(stem);
  return metric && metric.name + cutOff;
}

/** The metrics that the flag, the goal and the card name, in that order. `columns` are not taken for metrics. */
export function namedMetrics({ metric, goal = "" }: Steering, card?: Card, columns: string[] = []): Choice<string>[] {
  if (metric !== undefined) {
    const [only = metric, other] = metricsIn(metric, columns);
    return [{ value: libraryName(metric) ?? (other ? metric : only), reason: "from --metric" }];
  }
  const firstOf = ([value, rival]: string[], reason: string, ifSeveral: string): Choice<string>[] => {
    const doubt = rival ? inputError("ambiguous-metric", ifSeveral, "Choose one with --metric.") : undefined;
    return value ? [{ value, reason, doubt }] : [];
  };
  const inGoal = metricsIn(goal, columns);
  // Elsewhere a card may mention a metric in passing, as when it gives earlier results.
  const statements = card?.text.match(/^#+ *(evaluation|metric).*\n+.+|^.*\b(evaluated|scored|metric)\b.*/gim) ?? [];
  const inCard = metricsIn(statements.join("\n"), columns);
  return [
    ...firstOf(inGoal, "from the goal", `The goal names several metrics: ${listed(inGoal)}.`),
    ...firstOf(inCard, `from ${card?.file}`, `${card?.file} names both ${inCard[0]} and ${inCard[1]}.`),
  ];
}
