import type { TaskBrief } from "./engineer.ts";
import type { Harness } from "./harness.ts";
import { rankNodes } from "./node.ts";
import type { SearchOptions } from "./options.ts";
import type { Tree } from "./tree.ts";

const DEFAULT_SCRIPT_SECONDS = 600;
/** A script given less than this could hardly read its input. */
const LEAST_SCRIPT_SECONDS = 0.5;
/** A script times out this long before its work is cut off, so that what it wrote can still be collected. */
const HANDOVER_SECONDS = 0.5;
/** For writing the result and grading it. */
const FINISHING_SECONDS = 0.5;
/** Fitting time grows somewhat faster than the rows do, and varies between runs. */
const REFIT_MARGIN = 1.25;
/** However small the fold, a refit is never promised more than this multiple of its node's time. */
const MOST_RESERVED = 3;

/** Shares a time limit between the nodes and the winner's refit. Without a limit, only scripts are timed. */
export interface Timetable {
  elapsedSeconds(): number;
  /** The time until work is cut off, with enough kept back to refit `best`. */
  spareSeconds(): number;
  finalSeconds(): number;
  allowance(): Pick<TaskBrief, "scriptSeconds" | "searchSeconds">;
  /** The time for a script that starts now, such that it too could be refitted. Zero when too little is left. */
  scriptSeconds(): number;
  refitSeconds(): number;
}

export function planTime(
  options: SearchOptions,
  { harness, tree, started }: { harness: Harness; tree: Tree; started: number },
): Timetable {
  const { timeLimitSeconds = Infinity, scriptSeconds: most = DEFAULT_SCRIPT_SECONDS } = options;
  const elapsedSeconds = () => tree.elapsedSeconds + (performance.now() - started) / 1000;
  const refitFactor = REFIT_MARGIN * Math.max(1, harness.sizeRatio);
  const reservedFactor = Math.min(refitFactor, MOST_RESERVED);
  const left = () => timeLimitSeconds - elapsedSeconds() - FINISHING_SECONDS;
  function spareSeconds() {
    const [best] = rankNodes(tree.nodes(), harness.brief.scoring.direction);
    return left() - (best ? best.seconds * reservedFactor + LEAST_SCRIPT_SECONDS + HANDOVER_SECONDS : 0);
  }
  function scriptSeconds() {
    const affordable = Math.min(spareSeconds() - HANDOVER_SECONDS, left() / (1 + reservedFactor));
    return affordable < LEAST_SCRIPT_SECONDS ? 0 : Math.min(most, affordable);
  }
  return {
    elapsedSeconds,
    spareSeconds,
    scriptSeconds,
    finalSeconds: left,
    allowance: () => ({
      scriptSeconds: scriptSeconds(),
      searchSeconds: left() === Infinity ? undefined : spareSeconds(),
    }),
    refitSeconds: () => Math.max(0, Math.min(left() - HANDOVER_SECONDS, most * refitFactor)),
  };
}

/** Runs `work`, or gives undefined if `seconds` pass first. The caller's own signal still throws. */
export async function within<T>(
  seconds: number,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T | undefined> {
  if (seconds === Infinity) return work(signal);
  const deadline = AbortSignal.timeout(Math.max(0, Math.ceil(seconds * 1000)));
  try {
    return await work(signal ? AbortSignal.any([signal, deadline]) : deadline);
  } catch (error) {
    if (deadline.aborted && !signal?.aborted) return undefined;
    throw error;
  }
}
