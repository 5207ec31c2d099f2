import type { ModelSpec } from "./types.ts";

/** `provider/name`, `builtin/<name>`, or a model with settings of its own. */
export type ModelChoice = string | ModelSpec;

/** The settings of a `ModelSpec` apply to every model that does not give its own. */
export interface ModelOptions extends Omit<ModelSpec, "model"> {
  /** Refuse any host but loopback. */
  localOnly?: boolean;
  maxCostUsd?: number;
  maxTokens?: number;
}

export function nameOf(choice: ModelChoice): string {
  return typeof choice === "string" ? choice : choice.model;
}

/** False for `builtin` and `builtin/<name>`, which call no model. */
export function isLlm(choice: ModelChoice | undefined): choice is ModelChoice {
  return choice !== undefined && !/^builtin(\/.*)?$/.test(nameOf(choice));
}

/** A model's own settings, over those that a command's options give to every model. */
export function specOf(choice: ModelChoice, options: ModelOptions): ModelSpec {
  return { ...modelDefaults(options), ...(typeof choice === "string" ? { model: choice } : choice) };
}

/** The settings that a command's options give to every model. */
export function modelDefaults(options: ModelOptions): Omit<ModelSpec, "model"> {
  const { baseUrl, api, apiKeyEnv, temperature, maxOutputTokens, timeoutSeconds, headers, body, prices } = options;
  return { baseUrl, api, apiKeyEnv, temperature, maxOutputTokens, timeoutSeconds, headers, body, prices };
}
