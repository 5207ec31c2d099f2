import { truncate } from "node:fs/promises";
import { expect, test } from "vitest";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import type { Engineer } from "../../solver/engineers/engineer.ts";
import type { SolverEvent } from "../../solver/events.ts";
import { nodeFile } from "../../solver/run-folder.ts";
import { search } from "../../solver/search/validation-search.ts";
import { solveTask } from "../../solver/solve.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { type ScriptedServer, startScriptedServer } from "../support/scripted-server.ts";
import { engineerAt, reply, slopeScript, slopeTask } from "./fixtures.ts";

const executor = sharedExecutor();
const replies = (...slopes: number[]) => slopes.map((slope) => reply(slopeScript(slope)));

/** Options for one run folder, and the indexes of the nodes that were run in it. */
async function runAt(server: ScriptedServer, steps: number) {
  const finished: number[] = [];
  const onEvent = (event: SolverEvent) => event.type === "node-finished" && finished.push(event.node.index);
  return {
    finished,
    options: {
      engineer: engineerAt(server),
      executor,
      folder: await tempFolder(),
      steps,
      seed: 0,
      folds: 1,
      ensemble: false,
      onEvent,
    },
  };
}

needsSandbox.describe("a run folder", () => {
  test("resumes after an abort between a reply and its script, paying for nothing twice", async () => {
    const task = await slopeTask();
    await using server = await startScriptedServer(replies(1, 2, 3));
    const { options, finished } = await runAt(server, 3);
    const interrupt = new AbortController();
    const interrupted: Engineer = {
      ...options.engineer,
      async write(request) {
        const written = await options.engineer.write(request);
        if (request.index === 1) interrupt.abort();
        return written;
      },
    };
    await expect(solveTask(task, { ...options, engineer: interrupted, signal: interrupt.signal })).rejects.toThrow();
    expect(finished).toEqual([0]);

    expect(await solveTask(task, options)).toMatchObject({ nodes: 3, modelCalls: 3, winner: { index: 2 } });
    expect(finished).toEqual([0, 1, 2]);
    expect(server.requests).toHaveLength(3);
  });

  test("does not count a provider's refusal as a node, and reruns a torn node from its stored reply", async () => {
    const task = await slopeTask();
    await using server = await startScriptedServer([...replies(1), { status: 401 }, ...replies(3)]);
    const { options, finished } = await runAt(server, 2);
    await expect(solveTask(task, options)).rejects.toMatchObject({ name: "HeldoutError" });
    await truncate(nodeFile(options.folder, 0), 40);

    const { outcomes } = await solveTask(task, { ...options, engineer: engineerAt(server) });
    expect(outcomes).toEqual({ scored: 2 });
    expect(finished).toEqual([0, 0, 1]);
  });

  test("returns at once when finished, grows with more steps, and refuses other settings", async () => {
    const task = await slopeTask();
    await using server = await startScriptedServer(replies(1, 3));
    const { options, finished } = await runAt(server, 1);
    const first = await solveTask(task, options);
    const idle = {
      ...executor,
      requireUntrusted: async () => {},
      run: () => Promise.reject(new Error("ran a script")),
    };
    expect(await solveTask(task, { ...options, executor: idle })).toEqual(first);

    const longer = await solveTask(task, { ...options, steps: 2 });
    expect(longer.score).toBeLessThan(0.1 * (first.score as number));
    expect(finished).toEqual([0, 1]);

    await expect(solveTask(task, { ...options, seed: 1 })).rejects.toThrow("seed was 0 and is now 1");
    await expect(solveTask(await slopeTask({}, 5), options)).rejects.toThrow("task was");
    await expect(solveTask(await slopeTask({ metric: "mae" }), options)).rejects.toThrow("task was");
  });

  test("holds the same tree whichever of two workers is quicker", async () => {
    const task = await slopeTask();
    async function grow(slowParity: number) {
      await using server = await startScriptedServer(({ body }) => {
        const index = Number(body.model.split("-")[1]);
        const code = index % 3 === 1 ? "raise ValueError()\n" : slopeScript(index / 2);
        return { content: reply(code), delayMs: index % 2 === slowParity ? 300 : 0 };
      });
      // The model's name tells the server which node is asking.
      const write: Engineer["write"] = (request) => engineerAt(server, `node-${request.index}`).write(request);
      const engineer = { ...engineerAt(server), write };
      const { nodes } = await search(task, {
        engineer,
        executor,
        folder: await tempFolder(),
        steps: 7,
        seed: 3,
        folds: 1,
        workers: 2,
      });
      const prompts = server.requests.map(({ body, text }) => body.model + text).sort();
      return { nodes: nodes.map((node) => ({ ...node, seconds: 0 })), prompts };
    }
    const one = await grow(0);
    expect(await grow(1)).toEqual(one);
    const gaps = one.nodes.flatMap(({ index, parent }) => (parent === null ? [] : [index - parent]));
    expect(Math.min(...gaps)).toBe(2);
  });

  test("ends when the engineer has nothing more to try", async () => {
    const script = { kind: "script" as const, plan: "", code: slopeScript(3), usage: NO_USAGE };
    const engineer: Engineer = {
      id: "once",
      trusted: true,
      write: async ({ index }) => (index === 0 ? script : { kind: "exhausted" }),
    };
    const options = { engineer, executor, folder: await tempFolder(), steps: 1000, seed: 0, folds: 1, workers: 3 };
    expect(await solveTask(await slopeTask(), options)).toMatchObject({
      nodes: 1,
      modelCalls: 0,
      winner: { index: 0 },
    });
  });
});
