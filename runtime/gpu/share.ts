import type { Interpreter } from "../python/interpreter.ts";
import type { Environment } from "../python/program.ts";
import type { Entry } from "../sandbox/layout.ts";
import type { ScriptResources } from "../sandbox/types.ts";
import type { FoundGpus, Gpu } from "./detect.ts";
import { deviceEntries, driverPaths, findDriverFolder } from "./driver.ts";

/** An older torch refuses to start CUDA when its allocator is given a fraction. */
const TORCH_WITH_FRACTIONS = "2.11";

export type Device = Gpu & { entries: Entry[] };

/** How an executor's workers divide the GPUs. */
export interface GpuPlan {
  devices: Device[];
  /** The paths that a script with any of the devices is shown. */
  driver: string[];
  variables: Record<string, string>;
  /** The GPU memory that each worker is sure to have. */
  share: ScriptResources["gpu"];
  /** The plan in words, with anything that the user may not expect. */
  notes: string[];
}

export async function planGpus(
  { gpus: offered, problem }: FoundGpus,
  workers: number,
  interpreter: Interpreter,
  options: { env: Environment; signal: AbortSignal },
): Promise<GpuPlan> {
  const gpus = offered.slice(0, workers);
  const [smallest] = gpus.toSorted((a, b) => a.memoryMb - b.memoryMb);
  if (!smallest) {
    const notes = problem ? [`No GPU is used. ${problem}`] : [];
    return { devices: [], driver: [], variables: {}, share: undefined, notes };
  }

  const { torch } = interpreter.packages;
  const sharers = Math.ceil(workers / gpus.length);
  const share = { name: smallest.name, memoryMb: Math.floor(smallest.memoryMb / sharers) };
  const enforced = sharers > 1 && (torch ?? "0").localeCompare(TORCH_WITH_FRACTIONS, "en", { numeric: true }) >= 0;
  const folder = await findDriverFolder(interpreter, options);
  const variables = {
    ...(folder ? { LD_LIBRARY_PATH: folder } : {}),
    ...(enforced ? { PYTORCH_CUDA_ALLOC_CONF: `per_process_memory_fraction:${(1 / sharers).toFixed(4)}` } : {}),
    // JAX and TensorFlow otherwise take most of a device as they start.
    XLA_PYTHON_CLIENT_PREALLOCATE: "false",
    TF_FORCE_GPU_ALLOW_GROWTH: "true",
  };

  const idle = offered.length - gpus.length;
  const notes = [
    `Using GPU ${gpus.map(({ index, name }) => `${index} (${name})`).join(", ")}.`,
    sharers > 1 &&
      `Up to ${sharers} workers share a device, with ${share.memoryMb} MB each, ` +
        (enforced ? "which is enforced for torch alone." : "which is not enforced."),
    idle > 0 && `Each worker has one device, so ${idle} will be idle. Raise --workers to use them.`,
    problem,
    !torch && "torch is not installed, so the built-in models use the CPU. See `heldout setup`.",
  ].filter((note) => typeof note === "string");
  const devices = gpus.map((gpu) => ({ ...gpu, entries: deviceEntries(gpu) }));
  return { devices, driver: driverPaths(folder), variables, share, notes };
}
