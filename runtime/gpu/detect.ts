import { untilAborted } from "../abort.ts";
import { sharedFaultError, sharedInputError } from "../errors.ts";
import { machineMemoryMb } from "../hardware.ts";
import { type Environment, runProgram } from "../python/program.ts";

export interface Gpu {
  /** As nvidia-smi numbers it. */
  index: number;
  uuid: string;
  name: string;
  memoryMb: number;
  driver: string;
}

/** Devices, and a `problem` if there may be others that cannot be had. */
export interface FoundGpus {
  gpus: Gpu[];
  problem?: string;
}

type Answer = FoundGpus & { broken?: boolean };

interface Search {
  env: Environment;
  signal?: AbortSignal;
  /** How long nvidia-smi may take. It needs several seconds to wake a machine's idle devices. */
  patienceSeconds?: number;
}

const QUERY = ["--query-gpu=index,uuid,name,memory.total,driver_version", "--format=csv,noheader,nounits"];
const ROW = /^\s*(\d+),\s*([^,]+),\s*(.+),\s*([^,]+),\s*([^,\s]+)\s*$/gm;

/** The devices that `--gpus` asks for. Having none is an error only if it names one. */
export async function findGpus(search: Search, wanted = "all"): Promise<FoundGpus> {
  const choice = wanted.trim().toLowerCase();
  if (choice === "none") return { gpus: [] };
  const found = visibleOf(await askDriver(search), search.env.CUDA_VISIBLE_DEVICES);
  if (choice === "all") return found;
  if (found.broken) {
    const remedy = "Mend the NVIDIA driver until nvidia-smi works, or pass --gpus none.";
    throw sharedFaultError("gpu-unavailable", `Cannot use --gpus ${wanted}. ${found.problem}`, remedy);
  }

  const gpus = wanted.split(",").map((name) => {
    const gpu = named(name, found.gpus);
    if (gpu) return gpu;
    const present = found.gpus.map((each) => `${each.index} (${each.name}, ${each.uuid})`).join(", ");
    throw sharedInputError(
      "unknown-gpu",
      `There is no GPU "${name.trim()}". Present: ${present || "none"}. ${found.problem ?? ""}`.trim(),
      "Give --gpus the indexes or UUIDs of devices that nvidia-smi lists, or all, or none.",
    );
  });
  return { gpus: [...new Set(gpus)] };
}

async function askDriver({ env, signal, patienceSeconds = 20 }: Search): Promise<Answer> {
  const broken = (problem: string) => ({ gpus: [], problem, broken: true });
  const limit = AbortSignal.any([AbortSignal.timeout(patienceSeconds * 1000), ...(signal ? [signal] : [])]);
  // A program stuck in the driver cannot be killed, so its end is not waited for.
  const result = await untilAborted(runProgram("nvidia-smi", QUERY, { env, signal: limit }), limit).catch(() => {});
  signal?.throwIfAborted();
  if (!result) return broken(`nvidia-smi did not answer in ${patienceSeconds} s.`);
  if (!result.ok) return result.missing ? { gpus: [] } : broken(`nvidia-smi failed: ${result.detail}`);

  const gpus = [...result.stdout.matchAll(ROW)].map(([, index, uuid = "", name = "", memory = "", driver = ""]) => {
    // A device that shares the machine's memory reports none of its own.
    return { index: Number(index), uuid, name, memoryMb: Number.parseInt(memory, 10) || machineMemoryMb(), driver };
  });
  const printed = result.stdout.trim().slice(0, 200);
  return gpus.length > 0 || !printed ? { gpus } : broken(`nvidia-smi listed no device: ${printed}`);
}

/** Like CUDA, this reads the list up to the first entry that names no device. */
function visibleOf(answer: Answer, list: string | undefined): Answer {
  if (list === undefined || answer.gpus.length === 0) return answer;
  const listed = list.split(",").map((name) => named(name, answer.gpus));
  const end = listed.includes(undefined) ? listed.indexOf(undefined) : listed.length;
  const gpus = [...new Set(listed.slice(0, end))].filter((gpu) => gpu !== undefined);
  const hidden = answer.gpus.length - gpus.length;
  if (hidden === 0) return { gpus };
  return { gpus, problem: `CUDA_VISIBLE_DEVICES="${list}" hides ${hidden} of ${answer.gpus.length} GPUs.` };
}

/** By index, or by as much of the UUID as tells it from the others. */
function named(text: string, gpus: Gpu[]): Gpu | undefined {
  const name = text.trim().toLowerCase();
  const matches = gpus.filter(
    ({ index, uuid }) => name === String(index) || (name.startsWith("gpu-") && uuid.toLowerCase().startsWith(name)),
  );
  return matches.length === 1 ? matches[0] : undefined;
}
