import { z } from "zod";
import { counted, whole } from "../../runtime/figures.ts";
import { type Public, Secret, type Show } from "../../task/finding.ts";

/** What `fact` in `probes/facts.py` makes. Facts nest: a claim is about a signal, which may be part of a column. */
export const probeFactSchema = z.looseObject({ kind: z.string() });
export type ProbeFact = { kind: Public; [field: string]: unknown };

/** A fact's fields, once those that are facts themselves have been worded. Each kind has only a few of them. */
type Fields = Record<
  | ("signal" | "target" | "claim" | "among" | "of" | "name" | "file" | "value" | "key" | "by" | "row" | "order")
  | ("formula" | "text" | "group" | "function" | "encoding" | "state" | "answer" | "word" | "label" | "pattern")
  | ("leader" | "example" | "problem" | "error" | "suffix" | "unit" | "which" | "part" | "column" | "means"),
  string
> &
  Record<
    | ("share" | "r2" | "skill" | "nextSkill" | "chance" | "standardErrors" | "rows" | "classes" | "markedClasses")
    | ("size" | "place" | "modulus" | "probed" | "total" | "targets" | "gain" | "seed"),
    number
  > &
  Record<"columns" | "files" | "examples", string[]> &
  Record<"where" | "same" | "when" | "header", string | null> & { ordered: boolean; unread: number | null };

/** Rounds an exact half to the even digit, as Python does and `toFixed` does not. */
function fixed(value: number, digits: number): string {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" } as const;
  return new Intl.NumberFormat("en-US", options).format(value.toFixed(60) as unknown as number);
}

const wholePercent = (share: number) => `${fixed(100 * share, 0)}%`;
const rSquared = (r2: number) => `R² ${fixed(r2, r2 > 0.99 ? 4 : 2)}`;
const characters = (size: number) => (size === 1 ? "character" : `${size} characters`);

/** Reads "every row" or "97.3% of rows", and never rounds up to 100%. */
function shareOf(share: number, row: string): string {
  return share >= 1 ? `every ${row}` : `${fixed(100 * Math.min(share, 0.999), 1)}% of ${row}s`;
}

/** Reads "a, b and c", or "a, b and 7 more". */
export function joinedWithAnd(items: string[], most = 12): string {
  const shown = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return [shown.slice(0, -1).join(", "), ...shown.slice(-1)].filter(Boolean).join(" and ");
}

const rowsAround = (f: Fields) => `${f.same === null ? "" : ` with the same ${f.same}`} ${f.order}`;

export const PHRASES: Record<string, (f: Fields) => string> = {
  // Where a signal comes from.
  column: (f) => `\`${f.name}\``,
  formula: (f) => f.text,
  extreme: (f) => `the ${f.which} of ${joinedWithAnd(f.columns)}`,
  length: (f) => `the length of ${f.of}`,
  start: (f) => `the start of ${f.of} (its first ${characters(f.size)})`,
  end: (f) => `the end of ${f.of} (its last ${characters(f.size)})`,
  piece: (f) => `${f.unit} ${Math.abs(f.place)}${f.place < 0 ? " from the end" : ""} of ${f.of}`,
  decimal: (f) => `decimal ${f.place} of ${f.of}`,
  "decimal-part": (f) => `the decimal part of ${f.of}`,
  "decimal-count": (f) => `the number of decimals in ${f.of}`,
  "whole-part": (f) => `the whole part of ${f.of} modulo ${whole(f.modulus)}`,
  folder: (f) => `the folder in ${f.of}`,
  "file-time": (f) => `the modification time of the file in ${f.of}`,
  "file-mode": (f) => `the mode of the file in ${f.of}`,
  "file-padding": (f) => `the padding after the content of the file in ${f.of}`,
  "file-size": (f) => `the size of the file in ${f.of}`,
  "file-size-modulo": (f) => `the size modulo ${f.modulus} of the file in ${f.of}`,
  "file-width": (f) => `the width or sample rate of the file in ${f.of}`,
  "file-height": (f) => `the height or channel count of the file in ${f.of}`,
  "file-metadata": (f) => `the metadata of the file in ${f.of}`,
  "row-file-path": (f) => `the path of each row's .${f.suffix} file`,
  "row-file-content": (f) => `the content of each row's .${f.suffix} file`,
  "sample-column": (f) => `the sample submission's \`${f.column}\``,
  "sample-likeliest-class": () => "the sample's likeliest class",
  "file-column": (f) => `${f.header === null ? `column ${f.place}` : `\`${f.header}\``} of ${f.file}`,
  "in-row-order": (f) => `${f.of}, in row order,`,
  "in-id-order": (f) => `${f.of}, in order of id,`,
  joined: (f) => `${f.of}, joined on ${f.key},`,
  "matched-by-features": (f) => `${f.of}, matched by the features,`,
  "row-count": (f) => `the number of rows of ${f.file} for each ${f.key}`,
  aggregate: (f) => `the ${f.function} of ${f.of} for each ${f.key}`,
  "count-where": (f) => `the number of rows for each ${f.key} where ${f.of} is \`${f.value}\``,
  "excess-where": (f) => `the excess of rows for each ${f.key} where ${f.of} is \`${f.value}\``,
  "cell-of": (f) => `${f.of} of ${f.row}`,

  // Which rows, and in which order.
  rows: (f) => [f.where, f.part !== "all" && f.part, "row"].filter(Boolean).join(" "),
  filled: () => "filled",
  blank: () => "blank",
  matched: () => "matched",
  "without-placeholder": (f) => `non-\`${f.value}\``,
  "other-than": (f) => `other than \`${f.value}\``,
  class: (f) => `\`${f.value}\``,
  "or-more": (f) => `${f.value} or more`,
  "or-less": (f) => `${f.value} or less`,
  "pointed-rows": (f) => `the rows whose ${f.key} is a row's ${f.by}${f.when ?? ""}`,
  "pointing-rows": (f) => `the rows whose ${f.by} is a row's ${f.key}${f.when ?? ""}`,
  moment: (f) => `, at the ${f.which} moment ${f.order},`,
  "same-key": (f) => `the rows with the same ${f.key}`,
  "other-rows": (f) => `the other rows with the same ${f.key}`,
  "other-folds": (f) => `the rows with the same ${f.key} and another ${f.by}`,
  "nearest-rows": (f) => `the nearest rows in ${joinedWithAnd(f.columns)}`,
  window: (f) => `a window of the rows${rowsAround(f)}`,
  "file-order": () => "in the file",
  "sorted-by": (f) => `by ${f.columns.join(", ")}`,
  "row-order": (f) => `the row order of ${f.file}`,
  "id-order": (f) => `the order of ${f.of}`,
  "adjacent-rows": () => "neighbouring rows give each other's",

  // What the adversary reads.
  together: (f) => joinedWithAnd(f.columns),
  "side-column": (f) => `\`${f.name}\` of ${f.file}`,
  "whole-row": () => "the whole row",
  "cells-around": (f) => `${joinedWithAnd(f.columns)} of the other rows${rowsAround(f)}`,
  "later-rows": (f) => `the number and distance of the later rows${rowsAround(f)}`,
  "place-among": (f) => `a row's place and spacing among the rows${rowsAround(f)}`,
  "group-mates": (f) => `${f.of} of the other rows with the same ${f.key}`,
  solved: (f) => `${f.of} as a statistic of the labels of ${f.among}, and solving for them,`,
  "number-of": (f) => `the number of ${f.among}`,
  "labels-of": (f) => `the training labels of ${f.among}`,
  "any-spelling": (f) => `${f.of}, however it is spelled,`,
  "either-way": (f) => `pair of ${joinedWithAnd(f.columns)}, in either order,`,
  clump: (f) => `spot in ${joinedWithAnd(f.columns)}`,
  undone: (f) => `${f.of} ${f.word} ${f.by}`,
  period: (f) => `${f.unit} of ${f.of}`,
  "undated-records": (f) =>
    `the mere number of records in ${f.file} for each ${f.key}, which no date shows to come before the outcome,`,
  recurs: (f) => `how often the values of ${joinedWithAnd(f.columns)} recur in the two files`,
  chained: (f) => `which values of ${joinedWithAnd(f.columns)} the training pairs chain together`,
  unshuffled: (f) => `the order that the rows of test.csv had before a shuffle with the seed ${f.seed}`,
  "parts-of": (f) => `the spelling and numbering of ${f.of}`,
  "names-apart": (f) => `how far apart the names in ${f.of} are`,
  "times-apart": (f) => `how far apart the modification times of the files in ${f.of} are`,
  "order-following": (f) => `${f.of}, which follows ${f.leader},`,
  "later-records": (f) => `the records of ${f.file} with the same ${f.key} that are dated after a row`,

  // Claims.
  equals: (f) => `${f.signal} equals ${f.target} on ${shareOf(f.share, f.among)}`,
  rescaled: (f) => `${f.signal} is ${f.target}, up to scale and small errors, on ${shareOf(f.share, f.among)}`,
  gives: (f) => `${f.signal} gives ${f.target} on ${shareOf(f.share, f.among)}`,
  follows: (f) => `${f.signal} follows ${f.target} with ${rSquared(f.r2)} over the ${f.among}s`,
  "follows-in-rank": (f) => `${f.signal} follows ${f.target} in rank with ${rSquared(f.r2)} over the ${f.among}s`,
  "alone-gives": (f) => `${f.signal} alone gives ${f.target} on ${shareOf(f.share, f.among)}`,
  "alone-predicts": (f) => `${f.signal} alone predicts ${f.target} with ${rSquared(f.r2)} on the test rows`,
  "computed-from": (f) => `${f.signal} is computed from ${f.target}, which gives it on ${shareOf(f.share, f.among)}`,
  "curve-of": (f) => `${f.signal} is computed from ${f.target}, which gives it with ${rSquared(f.r2)}`,
  "formula-gives": (f) => `${f.formula} gives ${f.target} with ${rSquared(f.r2)}`,
  lookup: (f) =>
    `a lookup on ${joinedWithAnd(f.columns)} gives ${f.target} ` +
    (f.r2 === undefined ? `on ${shareOf(f.share, "test row")}` : `with R² ${fixed(f.r2, 3)}`),
  "only-where": (f) =>
    `${f.signal} is ${f.state} only where ${f.target} is ${f.answer}, on ${wholePercent(f.share)} of such ${f.among}s`,
  encoded: (f) => `${f.signal} holds the ${f.encoding} form of ${f.target} on ${shareOf(f.share, "sampled row")}`,
  "written-out": (f) => `${f.signal} holds the value of ${f.target} on ${shareOf(f.share, f.among)}`,
  token: (f) =>
    `${f.signal} has a token that gives ${f.target} for ${f.markedClasses} of ${f.classes} classes (${f.among}s): ` +
    joinedWithAnd(f.examples),
  marks: (f) => `\`${f.word}\` marks ${wholePercent(f.share)} of \`${f.label}\``,
  gains: (f) =>
    `reading ${f.means} removes ${wholePercent(f.gain)} of an honest model's squared error in ${f.target} ` +
    `on the test rows (${fixed(f.standardErrors, 1)} standard errors)`,
  "line-in-group": (f) =>
    `among rows with the same ${f.group}, a line on ${f.signal} gives ${f.target} with ${rSquared(f.r2)}`,
  "rank-in-group": (f) => `among rows with the same ${f.group}, ${f.signal} is always in the order of ${f.target}`,
  "total-of-target": (f) =>
    `${f.signal} is the ${f.function} of ${f.target} for each ${f.key}, test rows included, on ${shareOf(f.share, "key")}`,
  "in-order": (f) => `in ${f.order}, ${f.pattern} ${f.target} with a skill of ${fixed(f.skill, 2)}`,
  "agrees-with-answers": (f) =>
    `${f.signal} agrees with the answers by ${fixed(f.standardErrors, 0)} standard errors more than chance`,
  "lists-in-order": (f) => `the file ${f.file} lists the test rows' ${f.target} in row order`,
  "beside-ids": (f) => `the file ${f.file} gives ${f.target} beside the ids of ${whole(f.rows)} test rows`,
  "unaccounted-for": (f) => `neither task.json, the description nor any row accounts for ${joinedWithAnd(f.files, 5)}`,
  "not-probed": (f) =>
    `the public file ${f.file}${f.unread === null ? "" : ` (one of ${counted(f.unread, "such file")})`} ` +
    `was not probed for leaks, because ${f.problem}`,

  // What is added to a claim.
  "against-chance": (f) => `${f.claim}, against ${wholePercent(f.chance)} by chance`,
  "rest-is-noise": (f) => `${f.claim}, and the rest is plain noise`,
  "rest-is-foreign": (f) => `${f.claim}, and elsewhere holds no value that ${f.target} takes`,
  "chance-in-training": (f) => `${f.claim}, and no better than chance on the training rows`,
  "stands-out": (f) =>
    `${f.claim}: a skill of ${fixed(f.skill, 2)}, where the next column has ${fixed(f.nextSkill, 2)}`,
  removes: (f) => `${f.claim}, which removes ${wholePercent(f.gain)} of the error that the other columns leave`,
  "gains-little": (f) => `${f.claim}; that gains little, and is a leak only if it is recorded after the outcome`,
  unexplained: (f) => `${f.claim}, and neither task.json nor the description accounts for it`,
  "in-row-files": (f) => `${f.claim} (such as ${f.example})`,
  "named-as-answers": (f) => `${f.claim}, and its name says that it holds answers`,

  // Why a file was not read.
  "too-large": () => "it is too large or too deeply nested",
  unreadable: (f) => `it cannot be read (${f.error})`,
  "unknown-format": () => "its format is unknown",
  "special-file": () => "it is a link or a special file",
  unopenable: () => "it cannot be opened",

  // Evidence, and what was not checked.
  "skill-of": (f) => `\`${f.name}\` (${fixed(f.skill, 2)})`,
  "strongest-columns": (f) =>
    f.columns.length === 0
      ? `no single column predicts ${f.target} by a line or a lookup; texts and media were not modelled`
      : `the strongest single columns for ${f.target}, by held-out skill ` +
        `(${f.ordered ? "R²" : "share of a constant's errors avoided, classes weighed equally"}), are ${joinedWithAnd(f.columns)}`,
  "adversary-passed": (f) =>
    `an adversary that also reads other rows, ids, positions and recurrence removes ` +
    (f.gain < 0.01 ? "less than 1%" : `${wholePercent(f.gain)} (${fixed(f.standardErrors, 1)} standard errors)`) +
    ` of an honest model's squared error in ${f.target}, which is no clear gain`,
  "too-few-to-attack": () => "there are too few rows to measure what other rows give away",
  "not-attacked": (f) => `what other rows give away of ${f.target} was not measured, as it is free text or constant`,
  "some-targets-attacked": (f) => `what other rows give away was measured for only the first ${f.targets} targets`,
  "some-rows-probed": (f) =>
    `joins, totals and neighbouring rows were probed on ${whole(f.rows)} of the rows, not on all`,
  "some-targets-probed": (f) => `only the first ${f.targets} targets were probed for leaks`,
  "some-columns-probed": (f) => `parts of values were probed in ${f.probed} of ${f.total} columns`,
  "some-files-probed": (f) => `only ${f.probed} of ${whole(f.total)} other public files were probed for leaks`,
  "meaning-unknown": (f) =>
    `the meaning of ${joinedWithAnd(f.files, 5)} is unknown, though the leak probes found no answers`,
};

function phrase(fact: ProbeFact, show: Show): string {
  if (fact.kind === "secret") return show(new Secret(fact.value));
  const word = PHRASES[fact.kind];
  if (!word) throw new Error(`The leak probes returned a fact of the kind "${fact.kind}", which has no wording.`);
  const worded = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(worded);
    return typeof value === "object" && value !== null ? phrase(value as ProbeFact, show) : value;
  };
  return word(Object.fromEntries(Object.entries(fact).map(([name, value]) => [name, worded(value)])) as Fields);
}

export function sentence(fact: ProbeFact, show: Show = Secret.hide): string {
  const text = phrase(fact, show);
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
