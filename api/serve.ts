import { openResources } from "../runtime/resources.ts";
import { checkSelection } from "../task/selection.ts";
import { type EnvironmentServer, type ServerOptions, startServer } from "../training/environment/server.ts";
import { checkNumbers } from "./check.ts";
import type { ExecutionOptions } from "./options.ts";

export type { EnvironmentServer };
export interface ServeOptions extends ExecutionOptions, Omit<ServerOptions, "onEvent"> {}

/** Serves tasks, folders of tasks or a `split.json` as an OpenEnv environment, until it is closed. */
export async function serve(tasks: string | readonly string[], options: ServeOptions = {}): Promise<EnvironmentServer> {
  checkNumbers(options);
  checkSelection(options);
  return startServer(tasks, () => openResources(options), options);
}
