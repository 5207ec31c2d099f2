import { mean } from "../../runtime/statistics.ts";
import { type Finding, type Repair, Secret } from "../../task/finding.ts";
import { combine, type GateContext, type GateResult, unchecked } from "../gate.ts";
import { binomialTail, chanceOfExcess } from "../statistics.ts";
import { percent } from "../wording.ts";
import * as findings from "./findings.ts";
import { type Lookup, lookUpNeighbours, type Match, type View } from "./lookup.ts";
import { withholdSerials } from "./repeats.ts";
import type { SplitColumn } from "./rows.ts";

/** Copies of different faithfulness stand out from the control at different levels of closeness. */
const CLOSENESS_LEVELS = [0.6, 0.8, 1, 1.4, 2];
/** Counting only matches with the same label leaves fewer chance matches, but a copy's label may have been changed. */
const MEASURES: ((match: Match) => number)[] = [
  ({ closeness }) => closeness,
  ({ closeness, sameLabel }) => (sameLabel ? closeness : 0),
  ({ isolation, sameLabel }) => (sameLabel ? isolation : 0),
];
/** For one of the thirty or so comparisons that a view makes. */
const EXCESS_CHANCE = 5e-5;
const EXCESS_RATIO = 1.8;
const EXCESS_SHARE = 0.0075;

/** Where training rows copy each other too, the control is no help, and the share of the test set decides. */
const WIDESPREAD_EXACT_SHARE = 0.04;
const WIDESPREAD_NEAR_SHARE = 0.1;
/** Different people put one request in nearly the same words, so short texts are alike far more often than rows are. */
const WIDESPREAD_NEAR_TEXT_SHARE = 0.25;
/** A lower share is enough where the split kept most copies on one side, since the rest then crossed by mistake. */
const STRAY_SHARE = 0.015;
const STRAY_RATIO = 3;
/** Copies share their labels. Rows that are merely alike agree about as often as their other neighbours do. */
const COPY_AGREEMENT = 0.93;
const AGREEMENT_CHANCE = 0.02;

interface Copies {
  matches: Match[];
  /** Of the test rows that were looked up, and of the control. */
  share: number;
  natural: number;
}

/** Finds test rows that are copies of training rows, exact or altered, rather than alike by chance. */
export async function checkCopies(context: GateContext, columns: SplitColumn[]): Promise<GateResult> {
  const result = await lookUpNeighbours(context, columns);
  if (!result.ok) return combine([unchecked(findings.repeatsUnchecked(result))]);
  const trainRows = await context.database.number("SELECT count(*) FROM train");
  return combine(
    result.found.map(({ view, lookup }) => {
      if (!lookup) return {};
      const searched = Math.min(1, view.trainRows / trainRows);
      const copies = excess(lookup, searched) ?? widespread(lookup, view, true) ?? widespread(lookup, view, false);
      const things = findings.comparedThings({ kind: view.kind, columns: view.columns.map(({ name }) => name) });
      const partial = `Near repeats of ${things} were sought among ${percent(searched)} of the training rows.`;
      return { defects: copies ? [findingOf(copies, view, columns)] : [], notChecked: searched < 1 ? [partial] : [] };
    }),
  );
}

function select({ test, control }: Lookup, isCopy: (match: Match) => boolean): Copies {
  const matches = test.filter(isCopy);
  return { matches, share: matches.length / test.length, natural: control.filter(isCopy).length / control.length };
}

/** More close twins for test rows than for training rows: someone put them there. */
function excess(lookup: Lookup, searched: number): Copies | undefined {
  const inexact = (matches: Match[]) => matches.filter(({ exact }) => !exact);
  // Natural exact repeats would hide a few altered copies, so those are also compared on their own.
  const withoutExact = { ...lookup, test: inexact(lookup.test), control: inexact(lookup.control) };
  let strongest: Copies | undefined;
  let leastChance = EXCESS_CHANCE;
  for (const rows of [lookup, withoutExact]) {
    for (const level of CLOSENESS_LEVELS) {
      for (const measure of MEASURES) {
        const copies = select(rows, (match) => measure(match) >= level);
        const surplus = ((copies.share - copies.natural) * rows.test.length) / lookup.test.length;
        if (!(copies.share >= EXCESS_RATIO * copies.natural && surplus >= EXCESS_SHARE * searched)) continue;
        const chance = chanceOfExcess(
          { hits: copies.matches.length, rows: rows.test.length },
          { hits: Math.round(copies.natural * rows.control.length), rows: rows.control.length },
        );
        if (chance < leastChance) [strongest, leastChance] = [copies, chance];
      }
    }
  }
  return strongest;
}

/** A random split of data that is full of copies, where remembering a row gives a label that its neighbours do not. */
function widespread(lookup: Lookup, view: View, exact: boolean): Copies | undefined {
  const copies = select(lookup, (match) => match.closeness >= 1 && match.exact === exact);
  const stray = copies.natural >= STRAY_RATIO * copies.share;
  const near = view.kind === "text" ? WIDESPREAD_NEAR_TEXT_SHARE : WIDESPREAD_NEAR_SHARE;
  const least = exact ? (stray ? STRAY_SHARE : WIDESPREAD_EXACT_SHARE) : near;
  const agreeing = copies.matches.filter(({ sameLabel }) => sameLabel).length;
  if (copies.share < least || agreeing < COPY_AGREEMENT * copies.matches.length) return undefined;
  const expected = mean(copies.matches.map(({ neighboursAgree }) => neighboursAgree));
  return binomialTail(agreeing, copies.matches.length, expected) < AGREEMENT_CHANCE ? copies : undefined;
}

function findingOf({ matches, share, natural }: Copies, view: View, columns: SplitColumn[]): Finding {
  const exact = matches.filter((match) => match.exact).length > matches.length / 2;
  const example = matches.reduce((best, match) => (match.closeness > best.closeness ? match : best));
  const names = view.columns.map(({ name }) => name);
  const byText: Repair = { kind: "split", split: { kind: "group", column: names } };
  const facts = {
    kind: view.kind,
    columns: names,
    rows: matches.length,
    share,
    shareInTraining: natural,
    labelAgreement: mean(matches.map(({ sameLabel }) => Number(sameLabel))),
    neighbourAgreement: mean(matches.map(({ neighboursAgree }) => neighboursAgree)),
    testId: new Secret(example.id),
    trainId: new Secret(example.twin),
  };
  const isMedia = view.kind === "image" || view.kind === "audio";
  if (!exact) return (isMedia ? findings.nearlyRepeatedMedia : findings.nearlyRepeatedRows)(facts);
  const repair = view.kind === "text" ? byText : withholdSerials(columns);
  return (isMedia ? findings.repeatedMedia : findings.repeatedRows)({ ...facts, repair });
}
