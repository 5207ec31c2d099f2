import type { SearchNode } from "../../search/node.ts";
import type { Proposal, Turn } from "../strategy.ts";

type Job = () => Promise<Proposal>;

/** A procedure that yields the jobs which can be done at the same time, a wave, and gets back a node for each. */
export type Procedure<Result> = AsyncGenerator<Job[], Result, SearchNode[]>;

/**
 * Replays a procedure over the finished nodes as far as this turn's job, and does that job. Waves take consecutive node
 * numbers, so a turn needs no state to find its place, and the tree is the same with any number of workers.
 */
export async function takeJob(turn: Turn, procedure: Procedure<void>): Promise<Proposal> {
  const finished = new Map(turn.nodes.map((node) => [node.index, node]));
  let first = 0;
  for (let wave = await procedure.next(); !wave.done; ) {
    const job = wave.value[turn.index - first];
    if (job) return job();
    const nodes = wave.value.flatMap((_, place) => finished.get(first + place) ?? []);
    if (nodes.length < wave.value.length) return turn.wait();
    first += nodes.length;
    wave = await procedure.next(nodes);
  }
  return turn.end();
}

export async function* makeNode(job: Job): Procedure<SearchNode> {
  const [node] = yield [job];
  return node as SearchNode;
}

/** Runs procedures side by side, joining their waves. */
export async function* together<Result>(procedures: Procedure<Result>[]): Procedure<Result[]> {
  const results: Result[] = [];
  let running = procedures.map((procedure, place) => ({ procedure, place, jobs: [] as Job[] }));
  let nodes: SearchNode[] = [];
  for (;;) {
    for (const strand of running) {
      const wave = await strand.procedure.next(nodes.splice(0, strand.jobs.length));
      strand.jobs = wave.done ? [] : wave.value;
      if (wave.done) results[strand.place] = wave.value;
    }
    running = running.filter(({ jobs }) => jobs.length > 0);
    if (running.length === 0) return results;
    nodes = yield running.flatMap(({ jobs }) => jobs);
  }
}
