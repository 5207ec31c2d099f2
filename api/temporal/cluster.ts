import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Client, Connection, isGrpcServiceError } from "@temporalio/client";
import { holdArena } from "../../arena/arena.ts";
import type { Entrant } from "../../arena/contestant.ts";
import { refuseSecrets } from "../../arena/secrets.ts";
import { matchFolder, readLineup, readMatch, type Share, shareSchema } from "../../arena/store.ts";
import type { Venue } from "../../arena/venue.ts";
import { faultError, HeldoutError, inputError, messageOf } from "../../runtime/errors.ts";
import { sha256 } from "../../runtime/files.ts";
import { type ArenaPlan, type ArenaResult, arenaTerms } from "../arena.ts";
import { type ContestantSpec, contestantName, entrantOf, specsOf } from "../contestants.ts";
import { openResources } from "../resources.ts";
import { type MatchJob, namespace, poolQueue, type Refusal, shareQueue, unreachable } from "./protocol.ts";

const DEFAULT_SEATS = 64;
const DEFAULT_HEARTBEAT_SECONDS = 30;
const RECONNECT_MS = 1000;
const CANCEL_MS = 3000;
/** gRPC's UNAVAILABLE and DEADLINE_EXCEEDED. */
const SERVER_AWAY = [14, 4];

type Player = Entrant & { spec: ContestantSpec };

/** Schedules an arena from here and has workers play it. This machine needs no key and runs no script. */
export async function arenaOnCluster(address: string, plan: ArenaPlan): Promise<ArenaResult> {
  const { tasks, folder, options } = plan;
  refuseLocalSettings(plan);
  await using resources = await openResources(options);
  const players = specsOf(options).map((spec) => {
    refuseSecrets(spec, `Temporal would store the settings of ${contestantName(spec)}`);
    return { ...entrantOf(spec, resources), spec };
  });
  const connection = await Connection.connect({ address }).catch((error) => {
    throw unreachable(address, error);
  });
  try {
    const venue = clusterVenue(new Client({ connection, namespace: namespace() }), plan);
    const { signal, onEvent } = options;
    const report = await holdArena(tasks, players, venue, { ...arenaTerms(options), folder, signal, onEvent });
    return { ...report, folder: resolve(folder) };
  } finally {
    await connection.close();
  }
}

function refuseLocalSettings({ options: { maxCostUsd, maxTokens, python, weights, sandbox } }: ArenaPlan): void {
  if (maxCostUsd !== undefined || maxTokens !== undefined) {
    throw inputError(
      "cap-on-cluster",
      "--max-cost and --max-tokens cannot be kept across workers.",
      "Bound a cluster's spending by --steps and --max-output-tokens, or at the provider. --dry-run estimates it.",
    );
  }
  if (python !== undefined || weights !== undefined || sandbox === false) {
    const message = "--python, --weights and --no-sandbox belong to the machine that runs scripts.";
    throw inputError("worker-setting", message, "Give them to `heldout worker`.");
  }
}

function clusterVenue(client: Client, { folder, options }: ArenaPlan): Venue<Player> {
  const { workers = DEFAULT_SEATS, heartbeatSeconds = DEFAULT_HEARTBEAT_SECONDS, gpus = "none", localOnly } = options;
  const note = (message: string) => options.onEvent?.({ type: "cluster-note", message });
  let serverAway = false;

  /** Starts a workflow, or joins the one that an earlier command left running, and outwaits the server's restarts. */
  async function execute<Result>(workflow: string, taskQueue: string, args: unknown[], signal?: AbortSignal) {
    const workflowId = `heldout-${workflow}-${sha256(JSON.stringify([taskQueue, args])).slice(0, 24)}`;
    const start = { workflowId, taskQueue, args, workflowIdConflictPolicy: "USE_EXISTING" } as const;
    const once = (): Promise<Result> => client.workflow.execute(workflow, start);
    try {
      for (;;) {
        try {
          const result = await (signal ? client.withAbortSignal(signal, once) : once());
          serverAway = false;
          return result;
        } catch (error) {
          signal?.throwIfAborted();
          if (!isServerAway(error)) throw clusterFault(error);
          if (!serverAway) note("Temporal does not answer. Waiting for it to return.");
          serverAway = true;
          await setTimeout(RECONNECT_MS);
        }
      }
    } finally {
      const cancel = () => client.workflow.getHandle(workflowId).cancel();
      // If this fails, the match plays on, and the next command finds its result.
      if (signal?.aborted) await client.withDeadline(Date.now() + CANCEL_MS, cancel).catch(() => {});
    }
  }

  async function firstWorkersShare(): Promise<Share> {
    const queue = poolQueue(gpus !== "none");
    note(`Waiting for a worker on ${queue}. --gpus chooses between workers with and without a GPU.`);
    return execute<Share>("share", queue, [], options.signal);
  }

  return {
    seats: workers,
    async share() {
      const share = shareSchema.parse((await readLineup(folder))?.budget ?? (await firstWorkersShare()));
      note(`Matches go to the workers on ${shareQueue(share)}.`);
      return share;
    },
    async play({ arena, slot, task, contestant: { spec }, budget }, { signal }) {
      const job: MatchJob = { format: 1, arena, taskPath: task.path, slot, spec, budget, localOnly };
      const args = [job, shareQueue(budget), heartbeatSeconds];
      const refusal = await execute<Refusal | null>("match", poolQueue(budget.gpu !== undefined), args, signal);
      if (refusal) throw new HeldoutError(refusal.kind, refusal.code, refusal.message, refusal.remedy);
      const match = await readMatch(arena, slot);
      if (match) return match.outcome;
      throw faultError(
        "folder-not-shared",
        `A worker finished ${matchFolder(arena, slot)}, but its result cannot be seen from here.`,
        "Mount the folder at the same path on every machine (on NFS, with lookupcache=positive), and repeat the command.",
      );
    },
  };
}

/** The SDK wraps what went wrong in errors that say only where. */
function rootOf(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootOf(error.cause) : error;
}

function isServerAway(error: unknown): boolean {
  const cause = rootOf(error);
  return isGrpcServiceError(cause) && SERVER_AWAY.includes(cause.code);
}

function clusterFault(error: unknown): HeldoutError {
  const problem = messageOf(rootOf(error));
  return faultError(
    "cluster-failed",
    `Temporal gave up: ${problem}`,
    "See the workers' output, then repeat the command.",
    error,
  );
}
