import { diagnoseMachine } from "../runtime/doctor.ts";
import { findGpus } from "../runtime/gpu/detect.ts";
import type { ModelChoice, ModelOptions } from "../runtime/model/choice.ts";
import { ensurePython } from "../runtime/python/environment.ts";
import { keepAlive } from "../runtime/python/program.ts";
import { openResources } from "../runtime/resources.ts";
import type { Diagnosis } from "../runtime/sandbox/diagnose.ts";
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
  const { gpus } = await keepAlive(findGpus({ env, signal }));
  const torch = options.torch ?? (!env.HELDOUT_PYTHON && gpus.length > 0);
  return ensurePython({ torch, devices: gpus, onEvent, signal });
}

/** Really starts Python, the sandbox and CUDA, and calls each model. A failed check carries its remedy. */
export async function doctor(options: DoctorOptions = {}): Promise<{ ok: boolean; checks: Diagnosis[] }> {
  checkNumbers(options);
  await using resources = await openResources(options);
  const checks = await diagnoseMachine(options, resources);
  return { ok: checks.every(({ ok }) => ok), checks };
}
