import { HeldoutError } from "../runtime/errors.ts";
import { pingModel } from "../runtime/model/ping.ts";
import { ensurePython } from "../runtime/python/environment.ts";
import { type Diagnosis, diagnoseRuntime } from "../runtime/sandbox/diagnose.ts";
import { openDatabase } from "../runtime/sql.ts";
import type { CommonOptions, ModelChoice, ModelOptions } from "./options.ts";
import { isLlm, nameOf, openResources, type Resources } from "./resources.ts";

export interface DoctorOptions extends CommonOptions, Omit<ModelOptions, "maxCostUsd" | "maxTokens"> {
  python?: string;
  /** Each gets one tiny call. */
  models?: readonly ModelChoice[];
}

/** Installs the pinned Python environment, which any command would otherwise do when it first needs it. */
export function setup({ onEvent, signal }: CommonOptions = {}): Promise<{ python: string; created: boolean }> {
  return ensurePython({ onEvent, signal });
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

/** Really starts Python and the sandbox, and calls each model. A failed check carries its remedy. */
export async function doctor(options: DoctorOptions = {}): Promise<{ ok: boolean; checks: Diagnosis[] }> {
  const { python, signal, onEvent } = options;
  await using resources = await openResources(options);
  const models = (options.models ?? []).filter(isLlm).map((model) => diagnoseModel(model, resources, signal));
  const checks = (await Promise.all([diagnoseNode(), diagnoseRuntime({ python, signal, onEvent }), ...models])).flat();
  return { ok: checks.every(({ ok }) => ok), checks };
}
