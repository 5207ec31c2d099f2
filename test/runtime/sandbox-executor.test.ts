import { once } from "node:events";
import { chmod, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { openExecutor } from "../../runtime/sandbox/executor.ts";
import { needsSandbox } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import {
  BACKENDS,
  type BackendName,
  open,
  processTable,
  runOn,
  startProgram,
  stubbornProcess,
  WITHOUT_BUBBLEWRAP,
} from "./sandbox-jobs.ts";

describe("without bubblewrap", () => {
  test("runs our own scripts, labelled and with a cleared environment, and refuses others", async () => {
    const { executor } = open({ env: WITHOUT_BUBBLEWRAP });
    const refusal = { code: "sandbox-unavailable", remedy: expect.stringContaining("--no-sandbox") };
    await expect(executor.requireUntrusted()).rejects.toMatchObject(refusal);
    await expect(runOn(executor, "")).rejects.toMatchObject(refusal);
    expect(process.env.VITEST).toBeDefined();
    const code = "import os, sys; print('VITEST' in os.environ, 'pandas' in sys.modules)";
    expect(await runOn(executor, code, { trusted: true })).toMatchObject({ output: "False True\n", confined: false });
    expect((await executor.describe()).confined).toBe(false);
  });

  test("gives code that the user let run a copy of its inputs", async () => {
    const input = await writeFiles(await tempFolder(), { "train.csv": "whole" });
    const result = await runOn("unconfined", "open('input/train.csv', 'w')", { mounts: { input } });
    expect(result).toMatchObject({ outcome: "finished", confined: false });
    expect(await readFile(join(input, "train.csv"), "utf8")).toBe("whole");
  });

  test.runIf(process.platform === "linux")("names AppArmor when bubblewrap is there but is refused", async () => {
    const bwrap = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
    const folder = await writeFiles(await tempFolder(), { bwrap });
    await chmod(join(folder, "bwrap"), 0o755);
    await expect(open({ env: { ...process.env, PATH: folder } }).executor.requireUntrusted()).rejects.toMatchObject({
      message: expect.stringContaining("Permission denied"),
      remedy: expect.stringContaining("AppArmor"),
    });
  });
});

needsSandbox.test("falls back to a cold sandbox where namespaces cannot be nested", async () => {
  const bwrap = `#!/bin/sh\nPATH='${process.env.PATH}' exec bwrap --disable-userns "$@"`;
  const folder = await writeFiles(await tempFolder(), { bwrap });
  await chmod(join(folder, "bwrap"), 0o755);
  const { executor, events } = open({ env: { ...process.env, PATH: folder } });
  expect(await runOn(executor, "print(6 * 7)")).toMatchObject({ output: "42\n", confined: true });
  expect(events.at(-1)).toEqual({ type: "sandbox-ready", backend: "cold", reason: expect.stringContaining("unshare") });
});

needsSandbox.test("a warm interpreter that dies is restarted, and its job is run again", async () => {
  const earlier = new Set(processTable().map(({ pid }) => pid));
  const { executor, events } = open({ workers: 1 });
  const signals = await tempFolder();
  const stubborn = stubbornProcess();
  const code = `${stubborn.code}
import os, lightgbm, numpy, threadpoolctl
while not os.path.exists("signals/go"): time.sleep(0.02)
x = numpy.arange(200.0).reshape(-1, 1)
model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(x, x[:, 0] > 99)
print(model.predict([[0], [199]]), {pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
`;
  const running = runOn(executor, code, { mounts: { signals } });
  await expect.poll(stubborn.isAlive, { timeout: 60_000 }).toBe(true);
  const servers = processTable().filter(
    ({ pid, parent, command }) => parent === process.pid && !earlier.has(pid) && command.includes("bwrap"),
  );
  expect(servers).toHaveLength(1);
  for (const { pid } of servers) process.kill(pid, "SIGKILL");
  await expect.poll(() => events.at(-1)?.type, { timeout: 60_000 }).toBe("sandbox-restarted");
  await writeFiles(signals, { go: "" });
  expect((await running).output).toBe(`[False  True] {${(await executor.describe()).cores}}\n`);
});

needsSandbox.test("many jobs at once each get their own answer", async () => {
  const numbers = Array.from({ length: 40 }, (_, index) => index);
  const results = await Promise.all(numbers.map((number) => runOn("warm", `print(${number})`)));
  expect(results.map(({ output }) => output)).toEqual(numbers.map((number) => `${number}\n`));
});

describe("an executor", () => {
  test("lets a waiting job be aborted, and ends the running one when closed", async () => {
    const { executor } = open({ ...BACKENDS.unconfined, workers: 1 });
    const stubborn = stubbornProcess();
    const first = runOn(executor, `${stubborn.code}time.sleep(600)`).catch((error) => error.code);
    await expect.poll(stubborn.isAlive, { timeout: 60_000 }).toBe(true);
    await expect(runOn(executor, "", { signal: AbortSignal.timeout(500) })).rejects.toThrow(/timeout/);
    await executor.close();
    expect(await first).toBe("executor-closed");
    await expect.poll(stubborn.isAlive).toBe(false);
  });

  test("can be closed at any moment of its start", async () => {
    for (let delayMs = 0; delayMs < 400; delayMs += 40) {
      const executor = openExecutor();
      await setTimeout(delayMs);
      await executor.close();
      await expect(runOn(executor, "")).rejects.toMatchObject({ code: "executor-closed" });
    }
  });

  test("refuses bad settings and jobs by name", async () => {
    expect(() => openExecutor({ workers: 0 })).toThrow(/0 workers/);
    await expect(runOn("unconfined", "", { outputs: ["a/../../b"] })).rejects.toMatchObject({ code: "bad-job" });
    await expect(runOn("unconfined", "", { outputs: ["."] })).rejects.toMatchObject({ code: "bad-job" });
    const absent = join(await tempFolder(), "absent");
    await expect(runOn("unconfined", "", { mounts: { input: absent } })).rejects.toThrow(absent);
    await expect(open({ python: absent }).executor.describe()).rejects.toMatchObject({ code: "python-unusable" });
  });

  test.each([
    ["never used", "openExecutor();"],
    ["broken and never used", "openExecutor({ python: 'no-such-python' }); setTimeout(() => {}, 300);"],
    ["closed at once", "await openExecutor().close();"],
    ["used and left open", "await openExecutor().describe();"],
  ])("does not hold up or spoil exit when %s", async (_, body) => {
    expect(await once(startProgram(body), "exit")).toEqual([0, null]);
  });
});

async function killsJobsWithIt(backend: BackendName) {
  const stubborn = stubbornProcess();
  const temporary = await tempFolder();
  const job = { code: `${stubborn.code}time.sleep(600)`, trusted: true, mounts: {}, outputs: [], outFolder: temporary };
  const options =
    backend === "unconfined" ? "{ env: { ...process.env, PATH: '' } }" : JSON.stringify(BACKENDS[backend]);
  const program = startProgram(`await openExecutor(${options}).run(${JSON.stringify(job)});`, { TMPDIR: temporary });
  onTestFinished(() => void program.kill());
  await expect.poll(stubborn.isAlive, { timeout: 60_000 }).toBe(true);
  program.kill("SIGKILL");
  await expect.poll(stubborn.isAlive, { timeout: 10_000 }).toBe(false);
  return temporary;
}

describe("killing heldout kills its jobs", () => {
  needsSandbox.test("warm, and the next executor removes their folders", async () => {
    const temporary = await killsJobsWithIt("warm");
    expect(await readdir(temporary)).toHaveLength(1);
    await once(startProgram("await openExecutor().close();", { TMPDIR: temporary }), "exit");
    expect(await readdir(temporary)).toEqual([]);
  });
  needsSandbox.test("cold", async () => void (await killsJobsWithIt("cold")));
  test("unconfined, and removes their working folders", async () => {
    const temporary = await killsJobsWithIt("unconfined");
    await expect.poll(() => readdir(temporary), { timeout: 10_000 }).toEqual([]);
  });
});
