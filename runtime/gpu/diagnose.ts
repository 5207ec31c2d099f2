import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { faultError } from "../errors.ts";
import type { Executor } from "../sandbox/types.ts";

const OR_NONE = "Or pass --gpus none to use the CPU.";
const INSTALL = `Run \`heldout setup\`, or install a CUDA build of torch in the environment that --python names. ${OR_NONE}`;
const MATCH_DRIVER =
  "Check that torch can use the GPU outside heldout, and that nvidia-smi shows a CUDA version " +
  `no older than torch's. ${OR_NONE}`;

/** Computes on each of the executor's devices, as a script would. Throws what is in the way. */
export async function tryCuda(executor: Executor): Promise<string> {
  const { packages, hardware, confined } = await executor.describe();
  if (!packages.torch) throw faultError("cuda-unusable", "There is a GPU, but torch is not installed.", INSTALL);
  const code = await readFile(new URL("./check_cuda.py", import.meta.url), "utf8");
  const job = { code, trusted: true, mounts: {}, outputs: [], outFolder: tmpdir() };
  // Jobs that run together get different devices.
  const executions = await Promise.all(hardware.gpus.map(() => executor.run(job)));
  const failed = executions.find(({ outcome }) => outcome !== "finished");
  if (failed) {
    const [, said] = /^[\w.]*(?:Error|Exit): (.+)/m.exec(failed.output) ?? [];
    const remedy = said?.includes("CPU only") ? INSTALL : MATCH_DRIVER;
    throw faultError("cuda-unusable", `There is a GPU, but scripts cannot use it: ${said ?? failed.outcome}`, remedy);
  }
  const lines = new Set(executions.map(({ output }) => output.trim().split("\n").at(-1)));
  return `${[...lines].join("; ")}, ${confined ? "in the sandbox" : "without a sandbox"}`;
}
