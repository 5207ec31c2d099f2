import { resolve } from "node:path";
import { type ArenaPlan, type ArenaResult, arenaTerms } from "../api/arena.ts";
import { runArena } from "../arena/arena.ts";
import { type ContestantSpec, contestantInfoOf, contestantName, specsOf } from "../arena/contestant-specs.ts";
import { type MachineShare, machineShareSchema, matchFolder, readLineup, readMatch } from "../arena/folder.ts";
import type { ContestantInfo } from "../arena/play/contestant.ts";
import type { MatchRunner } from "../arena/play/runner.ts";
import { inputError } from "../runtime/errors.ts";
import { openResources } from "../runtime/resources.ts";
import { disk } from "../runtime/runs/reader.ts";
import { refuseSecrets } from "../runtime/secrets.ts";
import { type Cluster, openCluster, resultNotSeen } from "./client.ts";
import { type MatchJob, poolQueue, shareQueue } from "./protocol.ts";

type Player = ContestantInfo & { spec: ContestantSpec };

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
    return { ...contestantInfoOf(spec, resources), spec };
  });
  await using cluster = await openCluster(address, options);
  const { signal, onEvent } = options;
  const schedule = { ...arenaTerms(options), folder, signal, onEvent };
  return { ...(await runArena(tasks, players, clusterRunner(cluster, plan), schedule)), folder: resolve(folder) };
}

function clusterRunner(cluster: Cluster, { folder, options }: ArenaPlan): MatchRunner<Player> {
  const { localOnly, maxCostUsd, maxTokens } = options;
  const limits = { localOnly, maxCostUsd, maxTokens };

  function firstWorkersShare(): Promise<MachineShare> {
    cluster.note(`Waiting for a worker on ${cluster.pool}. --gpus chooses between workers with and without a GPU.`);
    return cluster.execute<MachineShare>("share", cluster.pool, [], options.signal);
  }

  return {
    concurrency: cluster.seats,
    async prepare() {
      const share = machineShareSchema.parse(readLineup(disk, folder)?.budget ?? (await firstWorkersShare()));
      cluster.note(`Matches go to the workers on ${shareQueue(share)}.`);
      return share;
    },
    async play({ arena, key: slot, task, contestant: { spec }, budget }, { signal }) {
      const job: MatchJob = { format: 1, arena, taskPath: task.path, slot, spec, budget, options: limits };
      const route = { pool: poolQueue(budget.gpu !== undefined), queue: shareQueue(budget) };
      await cluster.send("match", job, route, signal);
      const match = readMatch(disk, matchFolder(arena, slot));
      if (!match) throw resultNotSeen(matchFolder(arena, slot));
      return match.outcome;
    },
  };
}
