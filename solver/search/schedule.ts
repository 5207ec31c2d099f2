import type { Turn } from "../strategies/strategy.ts";
import type { Tree } from "./tree.ts";

/** What one turn may know of the other workers' work. */
export interface View extends Pick<Turn, "nodes" | "pending" | "underway" | "claimed"> {
  /** The view once a pending node has finished. Undefined if none is pending, or if its step made no node. */
  next(): Promise<View | undefined>;
}

/** What the workers have in hand, by the index of the node that each is making. */
export interface Board {
  /** Each promise settles when its step has ended and left the board, and never rejects. */
  steps: Map<number, Promise<unknown>>;
  scripts: Map<number, Turn["underway"][number]>;
  /** The node that a step has claimed. */
  claims: Map<number, number>;
}

export function openBoard(tree: Tree): Board {
  const claims = tree
    .nodes()
    .flatMap(({ index, claimed }) => (claimed === undefined ? [] : [[index, claimed] as const]));
  return { steps: new Map(), scripts: new Map(), claims: new Map(claims) };
}

/** Decides when a step may start, and what it then sees. */
export interface Schedule {
  /** Waits for a worker. False if a step has made no node, which ends the search. */
  vacancy(index: number): Promise<boolean>;
  view(index: number): View;
}

/** Step n starts when step n − workers has ended, and sees no later node, so it never matters which worker was quicker. */
export function repeatableSchedule(tree: Tree, board: Board, workers: number): Schedule {
  function viewUpTo(last: number, index: number): View {
    const unseen = (other: number) => other > last && other < index;
    const claims = [...board.claims].filter(([step]) => unseen(step));
    return {
      nodes: tree.nodes().filter((node) => node.index <= last),
      pending: index - 1 - last,
      underway: [],
      claimed: new Set(claims.map(([, node]) => node)),
      async next() {
        if (!unseen(last + 1)) return undefined;
        await board.steps.get(last + 1);
        return tree.has(last + 1) ? viewUpTo(last + 1, index) : undefined;
      },
    };
  }
  return {
    async vacancy(index) {
      await board.steps.get(index - workers);
      return index < workers || tree.has(index - workers);
    },
    view: (index) => viewUpTo(Math.max(-1, index - workers), index),
  };
}

/** A free worker starts at once and sees all that is finished, so that a slow script holds up no other. */
export function eagerSchedule(tree: Tree, board: Board, workers: number): Schedule {
  function view(index: number): View {
    // A step waits only for earlier ones, so no two can wait for each other.
    const earlier = [...board.steps].filter(([step]) => step < index);
    const claims = [...board.claims].filter(([step]) => step !== index && board.steps.has(step));
    return {
      nodes: tree.nodes(),
      pending: earlier.length,
      underway: [...board.scripts.values()].filter((script) => !tree.has(script.index)),
      claimed: new Set(claims.map(([, node]) => node)),
      async next() {
        if (earlier.length === 0) return undefined;
        const ended = await Promise.race(earlier.map(([step, running]) => running.then(() => step)));
        return tree.has(ended) ? view(index) : undefined;
      },
    };
  }
  async function vacancy(index: number): Promise<boolean> {
    if (board.steps.size >= workers) await Promise.race(board.steps.values());
    return Array.from({ length: index }).every((_, step) => tree.has(step) || board.steps.has(step));
  }
  return { vacancy, view };
}
