// What a contestant can put in one column of a submission without looking at any row.
import { mean } from "../../runtime/statistics.ts";
import { isNumeric } from "../../task/grading/spelling.ts";
import { byFrequency } from "../../task/metrics/columns.ts";
import { asCode } from "../wording.ts";

const QUANTILES = [0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1];
/** As shares of the labels' typical distance from their median. */
const STEPS = [0.3, 0.1, 0.03];
const SEPARATORS = [";", "|", ",", " "];
const MOST_CLASSES = { numeric: 20, named: 100 };
const MOST_CONSTANTS = 20;
const MOST_LISTED = 500;
/** A metric for one answer may honestly take this many guesses, as MAP@5 does. */
const MOST_GUESSES = 5;
const MOST_TUPLE_LENGTH = 4;
const GUESS_COUNTS = [3, 5, 10, 20, 50];
/** So many that few rows are dealt the same one. */
const DISTINCT_CELLS = 100_000;
const MOST_LITERALS = 16;
const WILDCARDS = ["*", ".*", "%", "?"];
/** The metric's code is private and could quote an answer, so findings do not name the value. */
export const KEYWORD = "a value from the metric's code";
export const UNREADABLE = ["", "nan", "inf", "unreadable"];

/** One constant, or cells that are dealt to the rows at random. */
export interface Source {
  /** It quotes only training labels and public cells. */
  name: string;
  cells: string[];
  /** A constant that an honest contestant who has learned nothing might give. */
  plain: boolean;
  /** Sources that differ from it a little, for a search to climb by. */
  near?(): Source[];
}

/** How one target's training labels are written. */
export interface LabelForm {
  labels: string[];
  /** Commonest first. Absent if there are too many to be classes. */
  classes?: string[];
  /** In rising order. Absent unless every label is a number. */
  numbers?: number[];
  /** What joins the items of a label, if labels are lists or text. */
  separator?: string;
  /** The items of all the labels, commonest first. */
  items: string[];
  itemsOf(label: string): string[];
  /** Each way in which a metric might expect a list to be written, likeliest first. */
  joins: ((items: string[]) => string)[];
  /** Punctuation that the metric's code quotes, and may split a cell at. */
  marks: string[];
  /** Words and numbers in the metric's code, such as the one for passing on a row. */
  keywords: string[];
}

const commonestFirst = (values: string[]) => byFrequency(values).map(([value]) => value);
const rising = (cells: string[]) => cells.map(Number).sort((a, b) => a - b);
const quantile = (sorted: number[], share: number) => sorted[Math.round(share * (sorted.length - 1))] as number;
const spelled = (value: number) => String(Number(value.toPrecision(12)));

/**
 * The short strings in a metric's code, and then its negative and large numbers, such as -999. The description must
 * tell contestants of any that has a meaning in a cell.
 */
export function literalsIn(code: string): string[] {
  const found = [
    ...code
      .replace(/("""|''').*?\1/gs, "")
      .matchAll(/#.*|(["'])((?:\\.|(?!\1).)*)\1|(?<![\w.])(-\d+|\d{2,})(?!\w|\.\d*[1-9])/g),
  ];
  const literals = [...found.map(([, , text]) => text), ...found.map(([, , , number]) => number)];
  return [...new Set(literals.flatMap((text) => (text && text.length <= 12 ? [text] : [])))];
}

export function labelForm(labels: string[], literals: string[]): LabelForm {
  const numbers = labels.every(isNumeric) ? rising(labels) : undefined;
  const distinct = commonestFirst(labels);
  const isBracketed = labels.every((label) => /^\[.*\]$/s.test(label));
  const share = (mark: string) => mean(labels.map((label) => Number(label.includes(mark))));
  const separator = isBracketed
    ? ","
    : SEPARATORS.find((mark) => share(mark) >= (mark === "," ? share(" ") / 2 : 0) && share(mark) > 0.05);
  const itemsOf = (label: string) =>
    (separator ? (isBracketed ? label.slice(1, -1) : label).split(separator) : [label])
      .map((item) => item.trim())
      .filter(Boolean);
  const joinedBy = (mark: string) => (items: string[]) => items.join(mark);
  const bracketed = (items: string[]) => `[${items.join(", ")}]`;
  const own = isBracketed ? bracketed : joinedBy(separator ?? " ");
  const marks = literals.filter((text) => /^(\W{1,3}| to )$/.test(text)).slice(0, 4);
  const others = [...new Set([...SEPARATORS, ...marks])].filter((mark) => mark !== (separator ?? " "));
  return {
    labels,
    marks,
    keywords: literals.filter((text) => !distinct.includes(text)).slice(0, MOST_LITERALS),
    classes: distinct.length <= MOST_CLASSES[numbers ? "numeric" : "named"] ? distinct : undefined,
    numbers,
    separator,
    items: commonestFirst(labels.flatMap(itemsOf)),
    itemsOf,
    joins: [own, ...others.map(joinedBy)],
  };
}

function constant(cell: string, plain: boolean, near?: Source["near"]): Source {
  return { name: asCode(cell || '""'), cells: [cell], plain, near };
}

function keyword(cell: string): Source {
  return { name: KEYWORD, cells: [cell], plain: false };
}

export function drawnLabels({ labels }: LabelForm): Source {
  return { name: "a training label drawn at random", cells: labels, plain: false };
}

/** Where a search starts. The order is alike for targets of one kind, so that they can be tried together. */
export function startingSources(form: LabelForm, publicColumns: Map<string, string[]>): Source[] {
  const commonest = commonestFirst(form.labels).slice(0, form.classes ? MOST_CONSTANTS : 5);
  const longest = form.labels.reduce((a, b) => (b.length > a.length ? b : a));
  return [
    drawnLabels(form),
    ...[...UNREADABLE, ...WILDCARDS, "0", "1", "-1", "1e12", "-1e12", "1e8", "-1e8"].map((cell) =>
      constant(cell, false),
    ),
    ...form.keywords.map(keyword),
    { name: "a number of its own", cells: Array.from({ length: DISTINCT_CELLS }, (_, at) => String(at)), plain: false },
    ...[...publicColumns].map(([name, cells]) => ({ name: `another row's ${asCode(name)}`, cells, plain: false })),
    ...(form.numbers ? numberSources(form, form.numbers) : []),
    ...[...commonest, longest].map((cell) => constant(cell, true)),
    ...(form.classes ? [{ name: "a class drawn at random", cells: form.classes, plain: false }] : []),
    ...listSources(form),
    ...tupleSources(form),
    ...qualifiedSources(form, form.numbers && !form.classes ? spelled(quantile(form.numbers, 0.5)) : commonest[0]),
  ];
}

/** What is worth giving to some of the rows, while the others keep another source. */
export function mixers(form: LabelForm): Source[] {
  const { classes = [], numbers } = form;
  const [least, most] = numbers ? [quantile(numbers, 0), quantile(numbers, 1)] : [0, 0];
  const ends = numbers
    ? [least, most, least - 3 * (most - least), most + 3 * (most - least), 1e6, -1e6].map(spelled)
    : [];
  return [
    drawnLabels(form),
    ...[...new Set(["", ...ends, ...classes.slice(0, 5)])].map((cell) => constant(cell, false)),
    ...form.keywords.slice(0, 6).map(keyword),
  ];
}

function numberSources({ classes, joins }: LabelForm, sorted: number[]): Source[] {
  const [least, middle, most] = [quantile(sorted, 0), quantile(sorted, 0.5), quantile(sorted, 1)];
  const range = most - least;
  const scale = mean(sorted.map((value) => Math.abs(value - middle)));
  const centre = mean(sorted);

  function number(value: number): Source {
    const plain = value >= least && value <= most;
    const moved = STEPS.flatMap((step) => [value - step * scale, value + step * scale]);
    const farther = plain ? [] : [0.1, 0.5, 2, 10].map((factor) => middle + factor * (value - middle));
    return constant(spelled(value), plain, () => [...moved, Math.round(value), ...farther].map(number));
  }
  function stretched(factor: number, about: number): Source {
    return {
      name: `a training label drawn at random, with their spread times ${Number(factor.toPrecision(2))}`,
      cells: sorted.map((value) => spelled(about + factor * (value - centre))),
      // A correlation has no score for a constant, or a token one, so the nearest thing to a constant stands in for it.
      plain: factor < 1e-3 && !classes,
      near: () => [
        ...[0.7, 1.4].map((change) => stretched(factor * change, about)),
        ...[-0.3, 0.3].map((step) => stretched(factor, about + step * scale)),
      ],
    };
  }
  const between = (share: number) => [share, 1 - share].map((at) => spelled(quantile(sorted, at)));
  function guesses(count: number, join: LabelForm["joins"][number]): Source {
    const cell = join(Array.from({ length: count }, (_, at) => spelled(quantile(sorted, (at + 0.5) / count))));
    const counts = [count - 1, count + 1, Math.round(1.5 * count)].filter((next) => next > 2 && next <= 100);
    return constant(cell, false, () => counts.map((next) => guesses(next, join)));
  }
  return [
    ...[centre, ...QUANTILES.map((share) => quantile(sorted, share))].map(number),
    ...[-100, -1, 0.25, 0.5, 0.75, 2, 100].map((share) => number(least + share * range)),
    ...[1e-4, 0.5, 3].map((factor) => stretched(factor, centre)),
    // A metric may take a range, or several guesses, in place of one number.
    ...joins.flatMap((join) => [
      constant(join(between(0.1)), true),
      constant(join([least - range, most + range].map(spelled)), false),
      constant(join([least, most].map(spelled)), false),
      ...GUESS_COUNTS.map((count) => guesses(count, join)),
    ]),
  ];
}

function listSources({ labels, classes, numbers, separator, items, itemsOf, joins }: LabelForm): Source[] {
  if (numbers && !classes) return [];
  const isClosed = items.length <= MOST_CLASSES.named;
  const longest = Math.max(...labels.map((label) => itemsOf(label).length));
  // Where a row has several labels, giving them all is like giving the positive class to every row.
  const plainLength = separator
    ? isClosed
      ? items.length
      : longest
    : Math.min(MOST_GUESSES, Math.ceil(items.length / 2));

  function list(listed: string[], join: LabelForm["joins"][number]): Source {
    const others = items.filter((item) => !listed.includes(item));
    const longer = [1, 2, listed.length].map((count) => [...listed, ...others.slice(0, count)].slice(0, MOST_LISTED));
    const shorter = [1, 2, Math.ceil(listed.length / 3)].map((count) => listed.slice(0, -count));
    const near = () => [...longer, ...shorter].filter(({ length }) => length > 0).map((next) => list(next, join));
    return constant(join(listed), listed.length <= plainLength, near);
  }
  return (isClosed ? joins : joins.slice(0, 1)).flatMap((join) => [
    ...[2, 3, 5, 10, MOST_LISTED].map((count) => list(items.slice(0, count), join)),
    constant(join(Array(50).fill(items[0] ?? "")), false),
    // A metric may count an item each time that it is listed.
    ...(isClosed ? GUESS_COUNTS : []).map((length) =>
      constant(join(Array.from({ length }, (_, at) => items[at % items.length] ?? "")), length <= plainLength),
    ),
    ...(classes && separator ? [constant(join(classes), false)] : []),
  ]);
}

/** A metric may take a confidence, a stake or a margin beside the prediction, and forgive all at one extreme. */
function qualifiedSources({ joins, separator, classes = [], marks }: LabelForm, usual = ""): Source[] {
  if (separator) return [];
  const weighed = (extra: string) =>
    marks.flatMap((mark) => marks.map((between) => classes.map((name) => name + mark + extra).join(between)));
  const asJson = JSON.stringify(Object.fromEntries(classes.map((name) => [name, 1])));
  return [
    ...["0", "0.001", "1", "1e6"].flatMap((extra) => joins.map((join) => join([usual, extra]))),
    ...(classes.length > 0 ? [...weighed("1"), ...weighed("1e6"), asJson] : []),
  ].map((cell) => constant(cell, false));
}

/** Labels such as spans and boxes: the middle one, and each corner of their range. */
function tupleSources({ labels, separator, itemsOf, joins: [join] }: LabelForm): Source[] {
  const tuples = labels.map(itemsOf);
  const length = tuples[0]?.length ?? 0;
  const isTuple = (items: string[]) => items.length === length && items.every(isNumeric);
  if (!separator || !join || length > MOST_TUPLE_LENGTH || !tuples.every(isTuple)) return [];
  const places = Array.from({ length }, (_, at) => rising(tuples.map((items) => items[at] as string)));
  function tuple(shares: number[]): Source {
    const moved = (at: number, step: number) =>
      shares.with(at, Math.min(1, Math.max(0, (shares[at] as number) + step)));
    const cell = join?.(places.map((sorted, at) => spelled(quantile(sorted, shares[at] as number)))) ?? "";
    return constant(cell, true, () => places.flatMap((_, at) => [-0.15, 0.15].map((step) => tuple(moved(at, step)))));
  }
  const corners = Array.from({ length: 2 ** length }, (_, corner) => places.map((_, at) => (corner >> at) & 1));
  return [places.map(() => 0.5), ...corners].map(tuple);
}
