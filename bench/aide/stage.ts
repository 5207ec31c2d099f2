import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { setup } from "../../api/index.ts";
import { scratchFolder } from "../../runtime/files.ts";
import { startScriptedServer } from "../../test/support/scripted-server.ts";
import { regressionTask } from "../../test/support/tasks.ts";

const ROWS = 4000;
const BIN = join(import.meta.dirname, "../../cli/bin.js");
const SCRIPT = await readFile(new URL("./ridge.py", import.meta.url), "utf8");

export interface Timing {
  seconds: number;
  calls: number;
}

interface Place {
  task: string;
  folder: string;
  baseUrl: string;
}

/** Times a search from start to exit, on a new task and against a new scripted model. */
export async function timeSearch(search: (place: Place) => Promise<void>, delayMs = 0): Promise<Timing> {
  await setup();
  await using scratch = await scratchFolder();
  const task = await regressionTask(join(scratch.path, "task"), ROWS);
  let scripts = 0;
  await using server = await startScriptedServer(({ body, text }) => {
    const [review] = body.tools ?? [];
    if (review) {
      const metric = Number([...text.matchAll(/^RMSE: ([\d.]+)/gm)].at(-1)?.[1]);
      if (Number.isNaN(metric)) throw new Error(`The script printed no score:\n${text.slice(-1000)}`);
      const verdict = { is_bug: false, summary: "It ran.", metric, lower_is_better: true };
      return { toolCalls: [{ name: review.function.name, arguments: verdict }], delayMs };
    }
    const code = SCRIPT.replace("ALPHA = 1.0", `ALPHA = ${1000 / ++scripts}`);
    return { content: `Fit a ridge regression.\n\n\`\`\`python\n${code}\`\`\``, delayMs };
  });
  const started = performance.now();
  await search({ task, folder: scratch.path, baseUrl: server.baseUrl });
  return { seconds: (performance.now() - started) / 1000, calls: server.requests.length };
}

/** `heldout solve`, which must score every one of its nodes. */
export function heldoutSearch(steps: number, ...flags: string[]) {
  return async ({ task, folder, baseUrl }: Place) => {
    const model = ["--model", "local/scripted", "--base-url", baseUrl];
    const args = ["solve", task, ...model, "--steps", String(steps), "--out", join(folder, "run"), "--json", ...flags];
    const { outcomes } = JSON.parse((await execa(process.execPath, [BIN, ...args])).stdout);
    if (outcomes.scored !== steps) throw new Error(`Not every node was scored: ${JSON.stringify(outcomes)}`);
  };
}
