import type { TestProject } from "vitest/node";
import { ensurePython } from "../../runtime/python/environment.ts";
import { inspectInterpreter } from "../../runtime/python/interpreter.ts";
import { keepAlive } from "../../runtime/python/program.ts";
import { bubblewrapProblem } from "../../runtime/sandbox/bubblewrap.ts";

declare module "vitest" {
  interface ProvidedContext {
    hasSandbox: boolean;
  }
}

/** Installs the Python environment once, so that test files do not each start an installation. */
export default async function setup(project: TestProject): Promise<void> {
  const { python } = await ensurePython({
    onEvent: (event) => process.stderr.write(`${event.message}\n`),
  });
  const problem = await keepAlive(inspectInterpreter(python).then((found) => bubblewrapProblem(found, process.env)));
  if (problem) process.stderr.write(`Tests that need bubblewrap cannot run. ${problem.detail} ${problem.remedy}\n`);
  project.provide("hasSandbox", problem === undefined);
}
