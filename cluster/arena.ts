import { resolve } from "node:path";
import { type ArenaPlan, type ArenaResult, arenaTerms } from "../api/arena.ts";
import { holdArena } from "../arena/arena.ts";
import { type ContestantSpec, contestantName, entrantOf, specsOf } from "../arena/contestants.ts";
import { matchFolder, readLineup, readMatch, type Share, shareSchema } from "../arena/folder/store.ts";
import type { Entrant } from "../arena/play/contestant.ts";
import type { Venue } from "../arena/play/venue.ts";
import { inputError } from "../runtime/errors.ts";
import { openResources } from "../runtime/resources.ts";
import { refuseSecrets } from "../runtime/secrets.ts";
import { type Cluster, openCluster, resultNotSeen } from "./client.ts";
import { type MatchJob, poolQueue, shareQueue } from "./protocol.ts";

type Player = Entrant & { spec: ContestantSpec };

/** Schedules an arena from here and has workers play it. */
export async function arenaOnCluster(address: string, plan: ArenaPlan): Promise<ArenaResult> {
  const { tasks, folder, options } = plan;
  if (options.agents?.length) {
    const remedy = "Play them without --temporal, into the same --out.";
    throw inputError("agent-on-cluster", "Workers run no outside agents, whose commands could be anything.", remedy);
  }
  await using resources = await openResources(options);
  const players = specsOf(options).map((spec) => {
    refuseSecrets(spec, `Temporal would store the settings of ${contestantName(spec)}`);
    return { ...entrantOf(spec, resources), spec };
  });
  await using cluster = await openCluster(address, options);
  const { signal, onEvent } = options;
  const schedule = { ...arenaTerms(options), folder, signal, onEvent };
  return { ...(await holdArena(tasks, players, clusterVenue(cluster, plan), schedule)), folder: resolve(folder) };
}

function clusterVenue(cluster: Cluster, { folder, options }: ArenaPlan): Venue<Player> {
  const { localOnly, maxCostUsd, maxTokens } = options;
  const limits = { localOnly, maxCostUsd, maxTokens };

  function firstWorkersShare(): Promise<Share> {
    cluster.note(`Waiting for a worker on ${cluster.pool}. --gpus chooses between workers with and without a GPU.`);
    return cluster.execute<Share>("share", cluster.pool, [], options.signal);
  }

  return {
    seats: cluster.seats,
    async share() {
      const share = shareSchema.parse((await readLineup(folder))?.budget ?? (await firstWorkersShare()));
      cluster.note(`Matches go to the workers on ${shareQueue(share)}.`);
      return share;
    },
    async play({ arena, slot, task, contestant: { spec }, budget }, { signal }) {
      const job: MatchJob = { format: 1, arena, taskPath: task.path, slot, spec, budget, options: limits };
      const route = { pool: poolQueue(budget.gpu !== undefined), queue: shareQueue(budget) };
      await cluster.send("match", job, route, signal);
      const match = await readMatch(arena, slot);
      if (!match) throw resultNotSeen(matchFolder(arena, slot));
      return match.outcome;
    },
  };
}
