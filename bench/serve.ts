// What the environment server costs: its start on a large folder, and its time, memory and disk as episodes go by.
// Usage: node --expose-gc bench/serve.ts TASK [--tasks 10000] [--episodes 100]
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { serve } from "../api/serve.ts";
import { scratchFolder } from "../runtime/files.ts";
import type { StepResult } from "../training/environment/protocol.ts";

const ROUNDS = 3;
const AT_ONCE = 32;
const COPY_SAMPLE = "import shutil; shutil.copy('input/sample_submission.csv', 'submission.csv')";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { tasks: { type: "string", default: "10000" }, episodes: { type: "string", default: "100" } },
});
const [task] = positionals;
if (task === undefined) throw new Error("Give a task's folder.");

/** The server's own, without its scripts'. */
async function cpuSeconds(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

async function measureStart(task: string, count: number): Promise<void> {
  await using many = await scratchFolder();
  const spec = JSON.parse(await readFile(join(task, "task.json"), "utf8"));
  for (let number = 0; number < count; number++) {
    const id = `task-${number}`;
    await mkdir(join(many.path, id));
    await writeFile(join(many.path, id, "task.json"), JSON.stringify({ ...spec, id }));
  }
  const seconds = await cpuSeconds(async () => (await serve(many.path)).close());
  console.log(`Start on ${count} tasks: ${seconds.toFixed(2)} CPU seconds`);
}

async function measureEpisodes(task: string, count: number): Promise<void> {
  await using scratch = await scratchFolder();
  process.env.TMPDIR = scratch.path;
  await using server = await serve(task, { steps: 1 });
  const post = async (route: string, body: object) =>
    (await (await fetch(server.url + route, { method: "POST", body: JSON.stringify(body) })).json()) as StepResult;
  async function episode(): Promise<void> {
    const { episode_id } = (await post("/reset", {})).observation;
    const last = await post("/step", { episode_id, action: { action: "execute_code", params: { code: COPY_SAMPLE } } });
    if (!last.observation.final?.valid) throw new Error(last.observation.text);
  }
  for (let round = 1; round <= ROUNDS; round++) {
    const seconds = await cpuSeconds(() => pLimit(AT_ONCE).map(new Array(count), episode));
    globalThis.gc?.();
    const heap = `${(process.memoryUsage().heapUsed / 1e6).toFixed(1)} MB of heap`;
    const files = `${(await readdir(scratch.path, { recursive: true })).length} files`;
    console.log(
      `After ${round * count} episodes: ${((1000 * seconds) / count).toFixed(0)} CPU ms each, ${heap}, ${files}`,
    );
  }
}

await measureStart(task, Number(values.tasks));
await measureEpisodes(task, Number(values.episodes));
