import type { Turn } from "../strategies/strategy.ts";
import type { Tree } from "./tree.ts";

/** What one turn may know of the other workers' work. */
export interface VisibleWork extends Pick<Turn, "nodes" | "pending" | "underway" | "claimed"> {
  /** The view once a pending node has finished. Undefined if none is pending, or if its step made no node. */
  next(): Promise<VisibleWork | undefined>;
}

/** The workers' unfinished steps, by the index of the node that each is making. */
export interface InProgress {
  /** Each promise settles when its step has ended and been removed from here, and never rejects. */
  steps: Map<number, Promise<unknown>>;
  scripts: Map<number, Turn["underway"][number]>;
  /** The node that a step has claimed. */
  claims: Map<number, number>;
}

export function trackInProgress(tree: Tree): InProgress {
  const claims = tree
    .nodes()
    .flatMap(({ index, claimed }) => (claimed === undefined ? [] : [[index, claimed] as const]));
  return { steps: new Map(), scripts: new Map(), claims: new Map(claims) };
}

/** Decides when a step may start, and what it then sees. */
export interface Schedule {
  /** Waits for a worker. False if a step has made no node, which ends the search. */
  waitForWorker(index: number): Promise<boolean>;
  view(index: number): VisibleWork;
}

/** Step n starts when step n − workers has ended, and sees no later node, so it never matters which worker was quicker. */
export function repeatableSchedule(tree: Tree, inProgress: InProgress, workers: number): Schedule {
  function viewUpTo(last: number, index: number): VisibleWork {
    const unseen = (other: number) => other > last && other < index;
    const claims = [...inProgress.claims].filter(([step]) => unseen(step));
    return {
      nodes: tree.nodes().filter((node) => node.index <= last),
      pending: index - 1 - last,
      underway: [],
      claimed: new Set(claims.map(([, node]) => node)),
      async next() {
        if (!unseen(last + 1)) return undefined;
        await inProgress.steps.get(last + 1);
        return tree.has(last + 1) ? viewUpTo(last + 1, index) : undefined;
      },
    };
  }
  return {
    async waitForWorker(index) {
      await inProgress.steps.get(index - workers);
      return index < workers || tree.has(index - workers);
    },
    view: (index) => viewUpTo(Math.max(-1, index - workers), index),
  };
}

/** A free worker starts at once and sees all that is finished, so that a slow script holds up no other. */
export function eagerSchedule(tree: Tree, inProgress: InProgress, workers: number): Schedule {
  function view(index: number): VisibleWork {
    // A step waits only for earlier ones, so no two can wait for each other.
    const earlier = [...inProgress.steps].filter(([step]) => step < index);
    const claims = [...inProgress.claims].filter(([step]) => step !== index && inProgress.steps.has(step));
    return {
      nodes: tree.nodes(),
      pending: earlier.length,
      underway: [...inProgress.scripts.values()].filter((script) => !tree.has(script.index)),
      claimed: new Set(claims.map(([, node]) => node)),
      async next() {
        if (earlier.length === 0) return undefined;
        const ended = await Promise.race(earlier.map(([step, running]) => running.then(() => step)));
        return tree.has(ended) ? view(index) : undefined;
      },
    };
  }
  async function waitForWorker(index: number): Promise<boolean> {
    if (inProgress.steps.size >= workers) await Promise.race(inProgress.steps.values());
    return Array.from({ length: index }).every((_, step) => tree.has(step) || inProgress.steps.has(step));
  }
  return { waitForWorker, view };
}
