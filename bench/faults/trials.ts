import { type Random, shuffled } from "../../runtime/random.ts";
import { type Audit, type CallCounts, openAudit, type Violation } from "./audit.ts";
import { type Ending, launch } from "./launch.ts";
import { clearStage, type Reference, type Stage } from "./stage.ts";
import type { Strike } from "./strikes.ts";
import type { Moment } from "./tripwire.ts";

const LONGEST_DELAY_MS = 300;

export interface Tally extends CallCounts {
  runs: number;
  /** How many strikes fell in each phase, or how many failures were of each kind. */
  faults: Record<string, number>;
  /** How many of the commands that were struck ended with each exit status. */
  statuses: Record<string, number>;
  /** How many files and folders the power cuts harmed in each way. */
  harms: Record<string, number>;
  violations: (Violation & { after?: string[] })[];
}

const emptyTally = (): Tally => ({
  runs: 0,
  paid: 0,
  paidAgain: 0,
  presumed: 0,
  faults: {},
  statuses: {},
  harms: {},
  violations: [],
});

function count(counts: Record<string, number>, name: string | number, times = 1): void {
  counts[name] = (counts[name] ?? 0) + times;
}

function phaseOf({ workload }: Stage, landmark: string): string {
  return Object.entries(workload.phases).find(([, pattern]) => pattern.test(landmark))?.[0] ?? "opening and closing";
}

/** Goes round the phases, so that a short one gets as many as a long one. Half of the moments are on a landmark. */
function* momentsOf(stage: Stage, { landmarks }: Reference, random: Random): Generator<Moment> {
  const phases = [...Map.groupBy(landmarks.toSorted(), (landmark) => phaseOf(stage, landmark)).values()];
  for (;;) {
    for (const phase of shuffled(phases, random)) {
      const delayMs = random() < 0.5 ? 0 : Math.round(LONGEST_DELAY_MS ** random());
      yield { landmark: shuffled(phase, random)[0] as string, delayMs };
    }
  }
}

/** Strikes each run up to `perRun` times, repeating the command after each, until `strikes` have landed. */
export async function strikeRuns(
  stage: Stage,
  reference: Reference,
  { strike, strikes, perRun, random }: { strike: Strike; strikes: number; perRun: number; random: Random },
): Promise<Tally> {
  const tally = emptyTally();
  const moments = momentsOf(stage, reference, random);
  const placeOf = ({ landmark }: Moment) => reference.landmarks.indexOf(landmark);
  for (let landed = 0; landed < strikes; ) {
    await clearStage(stage);
    const audit = openAudit(stage, reference);
    const chosen = Array.from({ length: Math.min(perRun, strikes - landed) }, () => moments.next().value as Moment);
    const history: string[] = [];
    for (const moment of chosen.sort((a, b) => placeOf(a) - placeOf(b))) {
      const ending = await strikeOnce(stage, audit, tally, { strike, moment, random });
      if (ending.struck) {
        landed++;
        count(tally.faults, phaseOf(stage, ending.struck.landmark));
        count(tally.statuses, ending.status);
        history.push(`${moment.delayMs} ms from ${moment.landmark}`);
      }
      if (ending.status === 0) break;
    }
    await finish(stage, audit, tally, history);
  }
  return tally;
}

async function strikeOnce(
  stage: Stage,
  audit: Audit,
  tally: Tally,
  { strike, moment, random }: { strike: Strike; moment: Moment; random: Random },
): Promise<Ending> {
  let other: Ending | undefined;
  const ending = await launch(stage.command, {
    moment,
    async strike(heldout) {
      other = await strike.land(heldout, stage, random);
    },
  });
  await strike.lift?.(stage);
  if (strike.cutsPower && ending.struck) {
    await audit.checkProcesses();
    for (const [harm, times] of Object.entries(stage.power.cut(random))) count(tally.harms, harm, times);
  }
  for (const each of other ? [other, ending] : [ending]) {
    if (each.status !== 0 && !(ending.struck && strike.allows(each))) audit.report("ending", describe(each));
    await audit.inspect(each);
  }
  return other && other.status !== 0 ? { ...ending, status: other.status } : ending;
}

/** Runs against a provider that fails 30% of calls. */
export async function flakyRuns(stage: Stage, reference: Reference, runs: number, random: Random): Promise<Tally> {
  const { provider } = stage;
  const tally = emptyTally();
  const firstFailure = provider.failures.length;
  provider.flakiness = random;
  while (tally.runs < runs) {
    await clearStage(stage);
    const audit = openAudit(stage, reference);
    const ending = await launch(stage.command);
    count(tally.statuses, ending.status);
    await audit.inspect(ending);
    await finish(stage, audit, tally);
  }
  provider.flakiness = undefined;
  for (const kind of provider.failures.slice(firstFailure)) count(tally.faults, kind);
  return tally;
}

/** Repeats the command once more, as its user would. All that it reports must outlast a power cut just after it ends. */
async function finish(stage: Stage, audit: Audit, tally: Tally, after?: string[]): Promise<void> {
  const ending = await launch(stage.command);
  if (ending.status !== 0) audit.report("ending", describe(ending));
  await audit.inspect(ending);
  await audit.checkLeftovers();
  stage.power.cut();
  const callCounts = await audit.close();
  tally.runs++;
  for (const field of ["paid", "paidAgain", "presumed"] as const) tally[field] += callCounts[field];
  tally.violations.push(...audit.violations.map((violation) => ({ ...violation, after })));
}

function describe({ status, stderr, struck, endedAtMs }: Ending): string {
  const wait = struck ? `, ${Math.round(endedAtMs - struck.atMs)} ms after the strike` : "";
  return `Exit status ${status}${wait}: ${stderr.slice(-600)}`;
}
