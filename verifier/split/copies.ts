import { counted } from "../../runtime/figures.ts";
import type { Finding, Repair } from "../../task/finding.ts";
import { mean } from "../../task/metrics/columns.ts";
import { combine, type GateContext, type GateResult } from "../gate.ts";
import { binomialTail, chanceOfExcess } from "../statistics.ts";
import { listed, percent, quoted } from "../wording.ts";
import { type Lookup, lookUpNeighbours, type Match, type View } from "./lookup.ts";
import { REPEATS_FIX, withholdSerials } from "./repeats.ts";
import type { SplitColumn } from "./rows.ts";

/** Copies of different faithfulness stand out from the control at different levels of closeness. */
const CLOSENESS_LEVELS = [0.6, 0.8, 1, 1.4, 2];
/** A copy usually keeps its label, which thins the control, but it need not. */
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
const RIFE_EXACT_SHARE = 0.04;
const RIFE_NEAR_SHARE = 0.1;
/** Different people put one request in nearly the same words, so short texts are alike far more often than rows are. */
const RIFE_NEAR_TEXT_SHARE = 0.25;
/** A split that keeps most copies together and lets these through has no natural excuse for them. */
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
  if (!result.ok) {
    const message = `The search for near repeats did not finish (${result.reason}).`;
    const warning = { code: "repeats-unchecked", message, fix: "Run `heldout doctor`, then verify again." };
    return combine([{ warnings: [warning], notChecked: [message] }]);
  }
  const trainRows = await context.database.number("SELECT count(*) FROM train");
  return combine(
    result.found.map(({ view, lookup }) => {
      if (!lookup) return {};
      const searched = Math.min(1, view.trainRows / trainRows);
      const copies = excess(lookup, searched) ?? rife(lookup, view, true) ?? rife(lookup, view, false);
      const partial = `Near repeats of ${subjectOf(view)} were sought among ${percent(searched)} of the training rows.`;
      return { defects: copies ? [describe(copies, view, columns)] : [], notChecked: searched < 1 ? [partial] : [] };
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
function rife(lookup: Lookup, view: View, exact: boolean): Copies | undefined {
  const copies = select(lookup, (match) => match.closeness >= 1 && match.exact === exact);
  const stray = copies.natural >= STRAY_RATIO * copies.share;
  const near = view.kind === "text" ? RIFE_NEAR_TEXT_SHARE : RIFE_NEAR_SHARE;
  const least = exact ? (stray ? STRAY_SHARE : RIFE_EXACT_SHARE) : near;
  const agreeing = copies.matches.filter(({ sameLabel }) => sameLabel).length;
  if (copies.share < least || agreeing < COPY_AGREEMENT * copies.matches.length) return undefined;
  const expected = mean(copies.matches.map(({ neighboursAgree }) => neighboursAgree));
  return binomialTail(agreeing, copies.matches.length, expected) < AGREEMENT_CHANCE ? copies : undefined;
}

function subjectOf({ kind, columns }: View): string {
  return kind === "table"
    ? "rows"
    : `${kind === "text" ? "texts" : "files"} in ${listed(columns.map(({ name }) => name))}`;
}

function describe({ matches, share, natural }: Copies, view: View, columns: SplitColumn[]): Finding {
  const exact = matches.filter((match) => match.exact).length > matches.length / 2;
  const example = matches.reduce((best, match) => (match.closeness > best.closeness ? match : best));
  const agreeing = mean(matches.map(({ sameLabel }) => Number(sameLabel)));
  const message =
    `${percent(share)} of test ${subjectOf(view)} (${counted(matches.length, "row")} of those looked up) ` +
    `${exact ? "repeat" : "nearly repeat"} a training row, against ${percent(natural)} within training. ` +
    `Their labels agree with that row's in ${percent(agreeing)} of cases, and with the next nearest rows' in ` +
    `${percent(mean(matches.map(({ neighboursAgree }) => neighboursAgree)))}. ` +
    `Compare test row ${quoted(example.id)} with training row ${quoted(example.twin)}.`;
  const noun = view.kind === "image" || view.kind === "audio" ? "media" : "rows";
  const byText: Repair = { kind: "split", split: { kind: "group", column: view.columns.map(({ name }) => name) } };
  const repair = !exact ? {} : view.kind === "text" ? { repair: byText } : withholdSerials(columns);
  return { code: `${exact ? "" : "nearly-"}repeated-${noun}`, message, fix: REPEATS_FIX, ...repair };
}
