import { inputError } from "../runtime/errors.ts";
import { openBudget } from "../runtime/model/budget.ts";
import { connectModel } from "../runtime/model/client.ts";
import type { ModelClient, Usage } from "../runtime/model/types.ts";
import { NO_USAGE } from "../runtime/model/usage.ts";
import { openExecutor } from "../runtime/sandbox/executor.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import { BUILTIN_NAMES, builtinEngineer } from "../solver/engineers/builtin/index.ts";
import type { Engineer } from "../solver/engineers/engineer.ts";
import { llmEngineer } from "../solver/engineers/llm/engineer.ts";
import { checkNumbers } from "./check.ts";
import type { ExecutionOptions, ModelChoice, ModelOptions } from "./options.ts";

const BUILTIN = /^builtin(?:\/(.*))?$/;

export function nameOf(choice: ModelChoice): string {
  return typeof choice === "string" ? choice : choice.model;
}

export function isLlm(choice: ModelChoice | undefined): choice is ModelChoice {
  return choice !== undefined && !BUILTIN.test(nameOf(choice));
}

/** What one command works with: a sandbox, and models that share a budget. */
export interface Resources extends AsyncDisposable {
  /** Python starts warming up when this is first read. */
  readonly executor: Executor;
  connect(choice: ModelChoice): ModelClient;
  engineer(choice: ModelChoice): Engineer;
  spent(): Usage;
}

/** Spending is written to `ledger`, so that a cap still holds when the command is repeated. */
export async function openResources(options: ExecutionOptions & ModelOptions, ledger?: string): Promise<Resources> {
  checkNumbers(options);
  const { workers, python, gpus, weights, sandbox, onEvent, localOnly, maxCostUsd, maxTokens } = options;
  const { baseUrl, apiKeyEnv, temperature, maxOutputTokens, timeoutSeconds, headers, body, prices } = options;
  const defaults = { baseUrl, apiKeyEnv, temperature, maxOutputTokens, timeoutSeconds, headers, body, prices };
  const budget = ledger === undefined ? undefined : await openBudget({ ledger, maxCostUsd, maxTokens });
  const clients = new Map<string, ModelClient>();
  let executor: Executor | undefined;

  function connect(choice: ModelChoice): ModelClient {
    const spec = { ...defaults, ...(typeof choice === "string" ? { model: choice } : choice) };
    const key = JSON.stringify(spec);
    const client = clients.get(key) ?? connectModel(spec, { budget, localOnly, onEvent });
    clients.set(key, client);
    return client;
  }

  function engineer(choice: ModelChoice): Engineer {
    const builtin = BUILTIN.exec(nameOf(choice));
    if (!builtin) return llmEngineer(connect(choice));
    const name = BUILTIN_NAMES.find((known) => known === (builtin[1] ?? "search"));
    if (name) return builtinEngineer(name);
    const known = BUILTIN_NAMES.map((each) => `builtin/${each}`).join(", ");
    throw inputError("unknown-builtin", `There is no ${builtin[0]}.`, `Use one of ${known}.`);
  }

  return {
    get executor() {
      executor ??= openExecutor({ workers, python, gpus, weights, allowUnconfined: sandbox === false, onEvent });
      return executor;
    },
    connect,
    engineer,
    spent: () => budget?.spent() ?? NO_USAGE,
    [Symbol.asyncDispose]: async () => executor?.close(),
  };
}
