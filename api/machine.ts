import { HeldoutError } from "../runtime/errors.ts";
import { findGpus } from "../runtime/gpu/detect.ts";
import type { ModelChoice, ModelOptions } from "../runtime/model/choice.ts";
import { isLlm, nameOf } from "../runtime/model/choice.ts";
import { pingModel } from "../runtime/model/ping.ts";
import { ensurePython } from "../runtime/python/environment.ts";
import { keepAlive } from "../runtime/python/program.ts";
import { openResources, type Resources } from "../runtime/resources.ts";
import { type Diagnosis, diagnoseRuntime } from "../runtime/sandbox/diagnose.ts";
import { openDatabase } from "../runtime/sql.ts";
import { checkNumbers } from "./check.ts";
import type { CommonOptions } from "./options.ts";

export interface DoctorOptions extends CommonOptions, Omit<ModelOptions, "maxCostUsd" | "maxTokens"> {
  python?: string;
  /** The devices to test CUDA on, as for `solve`. */
  gpus?: string;
  /** Each gets one tiny call. */
  models?: readonly ModelChoice[];
}

export interface SetupOptions extends CommonOptions {
  /** Whether to install torch too. Default: where there is an NVIDIA GPU. */
  torch?: boolean;
}

/** Installs the pinned Python environment. Any command would do that when it first needs it, but never with torch. */
export async function setup(options: SetupOptions = {}): Promise<{ python: string; created: boolean }> {
  const { onEvent, signal } = options;
  const { env } = process;
  const torch = options.torch ?? (!env.HELDOUT_PYTHON && (await keepAlive(findGpus({ env, signal }))).gpus.length > 0);
  return ensurePython({ torch, onEvent, signal });
}

async function diagnoseNode(): Promise<Diagnosis> {
  const database = await openDatabase(":memory:");
  const [row] = await database.rows("SELECT version() AS version");
  database.close();
  return { name: "node", ok: true, detail: `Node ${process.version}, DuckDB ${row?.version}` };
}

async function diagnoseModel(choice: ModelChoice, resources: Resources, signal?: AbortSignal): Promise<Diagnosis> {
  const name = `model ${nameOf(choice)}`;
  try {
    const client = resources.connect(choice);
    const { servedModel, seconds } = await pingModel(client, signal);
    return {
      name,
      ok: true,
      detail: `${client.host} answered as ${servedModel ?? "an unnamed model"} in ${seconds.toFixed(1)} s`,
    };
  } catch (error) {
    if (!(error instanceof HeldoutError) || signal?.aborted) throw error;
    return { name, ok: false, detail: error.message, remedy: error.remedy };
  }
}

/** Really starts Python, the sandbox and CUDA, and calls each model. A failed check carries its remedy. */
export async function doctor(options: DoctorOptions = {}): Promise<{ ok: boolean; checks: Diagnosis[] }> {
  const { python, gpus, signal, onEvent } = options;
  checkNumbers(options);
  await using resources = await openResources(options);
  const models = (options.models ?? []).filter(isLlm).map((model) => diagnoseModel(model, resources, signal));
  const checks = (
    await Promise.all([diagnoseNode(), diagnoseRuntime({ python, gpus, signal, onEvent }), ...models])
  ).flat();
  return { ok: checks.every(({ ok }) => ok), checks };
}
