import type { Usage } from "../../runtime/model/types.ts";
import type { Strategy } from "../strategies/strategy.ts";
import type { AskRequest, WriteRequest, Written } from "./requests.ts";

/** Writes the script for one node. It throws only for what is not its own doing, such as an outage. */
export interface Engineer {
  readonly id: string;
  /** True only where the scripts are heldout's own, which may run without a sandbox. */
  readonly trusted: boolean;
  /** A policy of its own, for an engineer that asks no model. It takes the place of every strategy but `aide`. */
  readonly strategy?: Strategy;
  /** True if it writes one script and no more, so that there is nothing to choose between. */
  readonly single?: boolean;
  write(request: WriteRequest): Promise<Written>;
  /** Absent where there is no model. The answer is undefined if no reply could be used. */
  ask?<T = string>(request: AskRequest<T>): Promise<{ answer: T | undefined; usage: Usage }>;
}

export function isBuiltin(engineer: string): boolean {
  return engineer.startsWith("builtin/");
}
