import { sum } from "../../runtime/statistics.ts";
import type { Fold } from "../../task/fold.ts";
import type { Task } from "../../task/schema.ts";
import type { SearchOptions } from "../options.ts";
import { rankNodes } from "../search/node.ts";
import type { Tree } from "../search/tree.ts";
import type { Contender, Ensembler } from "./ensemble/index.ts";

/** Fitting time grows somewhat faster than the rows do, and varies between runs. */
const MARGIN = 1.2;
/** Where no test rows rode along in the folds, a refit that runs out of time leaves nothing to submit. */
const MARGIN_WITHOUT_FALLBACK = 1.6;
/** However small the folds, a refit is never promised more than this multiple of its node's time. */
const MOST_RESERVED = 3;
/** The most of a time limit that is kept back for refitting an ensemble. */
const ENSEMBLE_SHARE = 0.4;

export interface Cost {
  /** With the search's workers running side by side. */
  wallSeconds: number;
  executionSeconds: number;
}

/** The nodes that would be refitted if the search ended now, and what that would take. */
export interface Finalists {
  /** A refit's time over that of one fold's run. */
  refitFactor: number;
  costOf(nodes: readonly Pick<Contender, "seconds">[]): Cost;
  cost(): Cost;
  /** heldout's own time for choosing an ensemble, or for blending its test predictions. */
  blendingSeconds(): number;
  /** Takes account of a node that has just been scored, and is not yet in the tree. */
  admit(node: Entrant): Promise<void>;
}

type Entrant = Pick<Contender, "index" | "seconds"> & { validationScore: number };

interface Setting {
  task: Task;
  tree: Tree;
  ensembler?: Ensembler;
  folds: Fold[];
  /** The bytes of each training file. */
  sizes: { whole: number; folds: number[] };
}

/** How many refits run side by side. */
export function refitWorkers({ workers = 1, executor }: Pick<SearchOptions, "workers" | "executor">): number {
  return Math.min(workers, executor.workers);
}

export async function trackFinalists(options: SearchOptions, setting: Setting): Promise<Finalists> {
  const { timeLimitSeconds = Infinity, executionLimitSeconds = Infinity } = options;
  const { task, tree, ensembler, folds, sizes } = setting;
  const workers = refitWorkers(options);
  const margin = folds[0]?.carriesTest ? MARGIN : MARGIN_WITHOUT_FALLBACK;
  const refitFactor = margin * Math.max(1, (sizes.whole * folds.length) / sum(sizes.folds));
  let choices: Contender[][] = [];
  let blendingSeconds = 0;

  function costOf(nodes: readonly Pick<Contender, "seconds">[]): Cost {
    const each = nodes.map(({ seconds }) => (seconds / folds.length) * Math.min(refitFactor, MOST_RESERVED));
    const lanes = new Array<number>(workers).fill(0);
    for (const seconds of each.sort((a, b) => b - a))
      lanes[lanes.indexOf(Math.min(...lanes))] = Math.min(...lanes) + seconds;
    return { wallSeconds: Math.max(...lanes), executionSeconds: sum(each) };
  }

  function affordable(nodes: Contender[]): boolean {
    const { wallSeconds, executionSeconds } = costOf(nodes);
    return (
      wallSeconds <= ENSEMBLE_SHARE * timeLimitSeconds && executionSeconds <= ENSEMBLE_SHARE * executionLimitSeconds
    );
  }

  async function update(latest: Entrant[]): Promise<void> {
    if (Math.min(timeLimitSeconds, executionLimitSeconds) === Infinity) return;
    // A node that is not yet in the tree is taken for a draft, so that it is considered at least once.
    const drafts = latest.map((node) => ({ ...node, operator: "draft" as const }));
    const ranked = rankNodes([...tree.nodes(), ...drafts], task.scoring.direction);
    const started = performance.now();
    const members = (await ensembler?.likelyMembers(ranked, affordable)) ?? [];
    choices = [ranked.slice(0, 1), members];
    // That read one node's predictions on every fold; the end reads each member's once.
    const readSeconds = (performance.now() - started) / 1000;
    if (latest.length > 0) blendingSeconds = readSeconds * Math.max(1, members.length / folds.length);
  }

  await update([]);
  return {
    refitFactor,
    costOf,
    cost() {
      const costs = choices.map(costOf);
      const most = (kind: keyof Cost) => Math.max(0, ...costs.map((cost) => cost[kind]));
      return { wallSeconds: most("wallSeconds"), executionSeconds: most("executionSeconds") };
    },
    blendingSeconds: () => blendingSeconds,
    admit: (node) => update([node]),
  };
}
