import { wordsOf } from "../../intake/names.ts";
import type { Card } from "../../intake/types.ts";
import { listed } from "../../intake/wording.ts";
import { inputError } from "../../runtime/errors.ts";
import { findMetric } from "../../task/metrics/index.ts";
import type { Steering } from "../steering.ts";
import { mentions } from "./card.ts";
import type { Choice } from "./choice.ts";
import { type Standing, standingOf } from "./metric-cues.ts";

const LONGEST_NAME_WORDS = 6;
/** Names of metrics that are also ordinary words. In prose they count only in capitals. */
const EVERYDAY = /^([Mm]ap|[Aa]p|[Ee]m|[Aa]cc)$/;
/** Beside a metric's name, each makes it another metric. */
const QUALIFIER = /^(weighted|normali[sz]ed|relative|scaled|partial|adjusted|median|negative|micro|pr|log|top\d+)$/i;
const OF_LOGARITHMS = /\b(between|of|on)\b.*\blog(arithms?)?\b|\blog(arithmic)? (scale|space|transformed)/i;

/** Between two names of a list, the second of which then stands as the first does. */
const LISTING = /^[\s,(/]*((and|or) )?(the )?$/i;

interface Found {
  /** One that the library lacks is given as it is written. */
  name: string;
  standing: Standing;
}

function metricsIn(text: string, columns: string[], isUnderHeading = false): Found[] {
  const sentences = text.replace(/https?:[^\s)]+/g, " ").split(/[.!?](?:\s|$)|\n/);
  return sentences.flatMap((sentence) => metricsInSentence(sentence, columns, isUnderHeading));
}

function namesOf(found: Found[], wanted?: Standing): string[] {
  const names = found.filter(({ standing }) => standing === (wanted ?? standing)).map(({ name }) => name);
  // "RMSE between the logarithms" in one sentence, and "RMSE" for short in the next.
  return [...new Set(names)].filter((name) => name !== "rmse" || !names.includes("rmsle"));
}

function metricsInSentence(given: string, columns: string[], isUnderHeading: boolean): Found[] {
  const sentence = given.replace(/\btop\W(?=\d)/gi, "top");
  const matches = [...sentence.matchAll(/[\p{L}\p{N}]+(@\d+)?/gu)];
  const words = matches.map(([word]) => word);
  const mentioned = columns.filter((name) => mentions(sentence, name)).map(wordsOf);
  const isLogged = mentioned.some((name) => name.includes("log"));
  const found: Found[] = [];
  let lastEnd = 0;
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
    const last = matches[start + phrase.length - 1] ?? matches.at(-1);
    const [from, end] = [matches[start]?.index ?? 0, (last?.index ?? 0) + (last?.[0].length ?? 0)];
    const mention = {
      before: sentence.slice(0, from),
      written: `${qualifier} ${written}`.trim(),
      after: sentence.slice(end),
    };
    const listedWith = LISTING.test(sentence.slice(lastEnd, from)) ? found.at(-1) : undefined;
    found.push({
      name: qualifier === "" ? name : qualifier === "log" && name === "rmse" ? "rmsle" : `${qualifier} ${written}`,
      standing: listedWith?.standing ?? standingOf(mention, isUnderHeading),
    });
    lastEnd = end;
    start += phrase.length - 1;
  }
  return found;
}

/** Our spelling of a name, with its cut-off if it has one. */
function libraryName(written: string): string | undefined {
  const [, stem = written, cutOff = ""] = /^(.+)(@\d+)$/.exec(written) ?? [];
  const metric = findMetric(stem);
  return metric && metric.name + cutOff;
}

/** The metrics that the flag, the goal and the card give as the metric, in that order. `columns` are not taken for metrics. */
export function namedMetrics({ metric, goal = "" }: Steering, card?: Card, columns: string[] = []): Choice<string>[] {
  if (metric !== undefined) {
    const [only = metric, other] = namesOf(metricsIn(metric, columns));
    return [{ value: libraryName(metric) ?? (other ? metric : only), reason: "from --metric" }];
  }
  const firstOf = ([value, rival]: string[], reason: string, ifSeveral: string): Choice<string>[] => {
    const doubt = rival ? inputError("ambiguous-metric", ifSeveral, "Choose one with --metric.") : undefined;
    return value ? [{ value, reason, doubt }] : [];
  };
  const inGoal = namesOf(metricsIn(goal, columns), "stated");
  // Elsewhere a card may mention a metric in passing, as when it gives earlier results.
  const statements = card?.text.match(/^#+ *(evaluation|metric).*\n+.+|^.*\b(evaluated|scored|metric)\b.*/gim) ?? [];
  const inStatements = statements.flatMap((text) => metricsIn(text, columns, text.includes("\n")));
  const inCard = namesOf(inStatements, "stated");
  return [
    ...firstOf(inGoal, "from the goal", `The goal names several metrics: ${listed(inGoal)}.`),
    ...firstOf(inCard, `from ${card?.file}`, `${card?.file} names both ${inCard[0]} and ${inCard[1]}.`),
  ];
}

/** The metrics that a goal mentions without saying that they are the metric. Each is a question for the user. */
export function mentionedMetrics({ goal = "" }: Steering, columns: string[]): Choice<string>[] {
  return namesOf(metricsIn(goal, columns), "mentioned").map((value) => {
    const message = `The goal mentions ${value}, but does not say that it is the metric.`;
    const doubt = inputError(
      "ambiguous-metric",
      message,
      `Give --metric ${value} if it is, or else the one that you want.`,
    );
    return { value, reason: "from the goal", doubt };
  });
}
