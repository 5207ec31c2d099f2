import { execFileSync } from "node:child_process";
import { copyFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { driverPaths } from "../../runtime/gpu/driver.ts";
import { inspectInterpreter } from "../../runtime/python/interpreter.ts";
import { keepAlive } from "../../runtime/python/program.ts";
import { chooseBackend } from "../../runtime/sandbox/choose.ts";
import { diagnoseRuntime } from "../../runtime/sandbox/diagnose.ts";
import { runJob } from "../../runtime/sandbox/job.ts";
import { needsSandbox } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { machineWithSmi } from "./gpu-machine.ts";
import { open, pythonWith, runOn } from "./sandbox-jobs.ts";

const CPU_TORCH = {
  "torch-2.13.0.dist-info/METADATA": "Name: torch\nVersion: 2.13.0",
  "torch/_dynamo.py": "",
  "torch/optim.py": "",
  "torch/__init__.py": `
import random, types
__version__, version, default_generator = "2.13.0", types.SimpleNamespace(cuda=None), random.Random()
class OutOfMemoryError(RuntimeError): pass
`,
};

/** Stands in for a CUDA 13 build, which raises this on a CUDA 12 driver. `works` says of a device whether it does not. */
const cudaTorch = (works: string) => ({
  ...CPU_TORCH,
  "torch/__init__.py": `
import os, random, types
__version__, version, default_generator = "2.13.0", types.SimpleNamespace(cuda="13.0"), random.Random()
def init():
    device = os.environ["CUDA_VISIBLE_DEVICES"]
    if not (${works}): raise RuntimeError("The NVIDIA driver on your system is too old (found version 12080).")
cuda = types.SimpleNamespace(init=init, get_device_name=lambda: "a stand-in")
class Ones:
    def __matmul__(self, other): return self
    def sum(self): return self
    def item(self): return 64**3
def ones(*shape, device): return Ones()
`,
});

const DEVICE = "import os; print(os.environ['CUDA_VISIBLE_DEVICES'], end='')";

describe.each([
  ["warm", needsSandbox.test, false, process.env.PATH],
  ["cold", needsSandbox.test, true, process.env.PATH],
  ["unconfined", test, false, ""],
] as const)("%s", (_, check, cold, path) => {
  check("workers share the devices evenly, and with none see none", async () => {
    const options = { env: await machineWithSmi(undefined, path), python: await pythonWith(), allowUnconfined: true };
    const { executor, events } = open({ ...options, cold, workers: 4, gpus: "2,0" });
    const executions = await Promise.all([1, 2, 3, 4].map(() => runOn(executor, DEVICE)));
    expect(executions.map(({ output }) => output).sort()).toEqual(["GPU-aaa1", "GPU-aaa1", "GPU-bbb3", "GPU-bbb3"]);
    expect(executions.filter((execution) => "gpuSeconds" in execution)).toEqual([]);
    const { gpu, hardware } = await executor.describe();
    expect(gpu).toEqual({ name: "Tesla T4", memoryMb: 7680 });
    expect(hardware.gpus.map(({ memoryMb }) => memoryMb)).toEqual([15360, 40960]);
    expect(events[0]).toMatchObject({ type: "hardware-chosen", hardware });

    const without = open({ ...options, cold, gpus: "none" }).executor;
    expect(await runOn(without, DEVICE)).toMatchObject({ outcome: "finished", output: "" });
    expect(await without.describe()).not.toHaveProperty("gpu");
  });
});

needsSandbox.describe("with bubblewrap", () => {
  test.each([false, true])("a job gets its own node, no kernel setting, and its GPU time (cold: %s)", async (cold) => {
    const interpreter = await inspectInterpreter(await pythonWith());
    const devices = ["nvidia0", "nvidia-uvm"].map((name, index) => {
      const entries = [{ kind: "device" as const, path: `/dev/${name}`, source: "/dev/zero" }];
      return { index, uuid: name, name, memoryMb: 1, driver: "", entries };
    });
    const gpus = { devices, driver: driverPaths(undefined), variables: {}, share: undefined, notes: [] };
    const host = { interpreter, env: process.env, threads: 1, gpus };
    const { signal } = new AbortController();
    const { backend } = await keepAlive(chooseBackend(host, { cold, signal }));
    onTestFinished(() => backend.close());
    const code = `
import glob, os
open("/proc/self/comm", "w").write("named")
print([(node, open(node, "r+b").read(1)) for node in glob.glob("/dev/nvidia*")], sorted(os.listdir("/heldout")))
print([bool(os.statvfs(path).f_flag & os.ST_RDONLY) for path in ("/proc/self", "/proc/sys/kernel")])
`;
    const limits = { seconds: 60, memoryMb: 1024, diskMb: 1, outputBytes: 1024, processes: 8 };
    const job = { code, trusted: false, mounts: {}, outputs: [], outFolder: tmpdir(), limits, signal };
    const execution = await keepAlive(runJob(backend, host, { ...job, allocation: { cores: [], device: devices[0] } }));
    expect(backend.name).toBe(cold ? "cold" : "warm");
    expect(execution?.output).toBe("[('/dev/nvidia0', b'\\x00')] ['guest', 'work']\n[False, True]\n");
    expect(execution).not.toHaveProperty("gpuSeconds");

    const context = `
import mmap, os, time
time.sleep(0.3)
context = mmap.mmap(os.open("/dev/nvidia-uvm", os.O_RDWR), 4096, mmap.MAP_PRIVATE)
time.sleep(1.2)
`;
    const user = { ...job, code: context, allocation: { cores: [], device: devices[1] } };
    const { seconds = 0, gpuSeconds = 0 } = (await keepAlive(runJob(backend, host, user))) ?? {};
    expect(gpuSeconds).toBeGreaterThan(0);
    expect(gpuSeconds).toBeLessThan(seconds - 0.3);
  });
});

needsSandbox.test("a driver that only LD_LIBRARY_PATH leads to is found in the sandbox", async () => {
  const python = await pythonWith();
  const folder = await tempFolder();
  const anyLibrary = "print(next(row.split()[-1] for row in open('/proc/self/maps') if '/libm.so' in row), end='')";
  await copyFile(execFileSync(python, ["-c", `import math; ${anyLibrary}`]).toString(), join(folder, "libcuda.so.1"));
  const env = { ...(await machineWithSmi()), LD_LIBRARY_PATH: `/nowhere:${folder}` };
  const code = "import ctypes; ctypes.CDLL('libcuda.so.1').cos";
  expect((await runOn(open({ env, python }).executor, code)).outcome).toBe("finished");
  expect((await runOn(open({ env, python, gpus: "none" }).executor, code)).outcome).toBe("exception");
});

describe("with torch", () => {
  test("running out of GPU memory is an outcome, and printing that is not", async () => {
    const { executor } = open({ python: await pythonWith(CPU_TORCH), allowUnconfined: true });
    const outcomeOf = async (code: string) => (await runOn(executor, `import torch\n${code}`)).outcome;
    expect(await outcomeOf("raise torch.OutOfMemoryError()")).toBe("out-of-gpu-memory");
    expect(await outcomeOf("raise RuntimeError('CUDA error: out of memory')")).toBe("out-of-gpu-memory");
    expect(await outcomeOf("raise RuntimeError('CUDA error: CUBLAS_STATUS_ALLOC_FAILED')")).toBe("out-of-gpu-memory");
    expect(await outcomeOf("print('CUDA out of memory'); raise RuntimeError('other')")).toBe("exception");
  });

  test("only scripts that import it find it loaded, each with a fresh seed, and can be aborted", async () => {
    const { executor } = open({ python: await pythonWith(CPU_TORCH), allowUnconfined: true });
    const loaded = "import sys\nprint([name for name in ('torch', 'torch._dynamo') if name in sys.modules])\n";
    const scripts = ["from torch import optim", "import os, torch", "# no torch"];
    const executions = await Promise.all(scripts.map((script) => runOn(executor, loaded + script)));
    expect(executions.map(({ output }) => output)).toEqual(["['torch', 'torch._dynamo']\n", "['torch']\n", "[]\n"]);
    const draw = async () => (await runOn(executor, "import torch\nprint(torch.default_generator.random())")).output;
    expect(await draw()).not.toBe(await draw());
    const endless = runOn(executor, "import torch\nwhile True: pass", { signal: AbortSignal.timeout(500) });
    await expect(endless).rejects.toThrow(/timeout/);
  });

  test("an import that kills its interpreter is a fault, after which other scripts still run", async () => {
    const python = await pythonWith({ "torch.py": "import os; os.abort()" });
    const { executor } = open({ python, env: { PATH: "" }, allowUnconfined: true });
    await expect(runOn(executor, "import torch")).rejects.toMatchObject({ code: "sandbox-failed" });
    expect((await runOn(executor, "print(1)")).output).toBe("1\n");
  });
});

describe("a GPU that torch cannot compute on", () => {
  const machine = async (works: string) => ({
    python: await pythonWith(cudaTorch(works)),
    env: await machineWithSmi(),
    allowUnconfined: true,
    workers: 3,
  });

  test("is neither reported nor given to scripts, and is an error if it was named", async () => {
    const options = await machine("False");
    const { executor, events } = open(options);
    const resources = await executor.describe();
    expect([resources.gpu, resources.hardware.gpus]).toEqual([undefined, []]);
    expect(events[0]).toMatchObject({ notes: [expect.stringMatching(/^No GPU is used.*too old.*heldout setup/)] });
    expect((await runOn(executor, DEVICE)).output).toBe("");
    await expect(open({ ...options, gpus: "1" }).executor.describe()).rejects.toMatchObject({ code: "cuda-unusable" });
  });

  test("leaves the others in use", async () => {
    const { hardware } = await open(await machine("device != 'GPU-bbb3'")).executor.describe();
    expect(hardware.gpus.map(({ memoryMb }) => memoryMb)).toEqual([40960, 40960]);
  });
});

describe("the diagnosis", () => {
  test.each([
    [{}, "torch is not installed", "Tesla T4"],
    [CPU_TORCH, "built for the CPU only", "No GPU is used"],
  ])("says why a GPU cannot be used (%#)", async (files, cause, used) => {
    const found = await diagnoseRuntime({ python: await pythonWith(files), env: await machineWithSmi(), gpus: "2" });
    expect(found.slice(-2)).toMatchObject([
      { name: "gpu", ok: true, detail: expect.stringContaining(used) },
      { name: "cuda", ok: false, detail: expect.stringContaining(cause), remedy: expect.stringContaining("setup") },
    ]);
    expect(found.find(({ name }) => name === "lightgbm")).toMatchObject({
      ok: true,
      detail: expect.stringMatching(/^not installed/),
    });
  });

  test("names a broken driver, and refuses an unknown device", async () => {
    const env = await machineWithSmi("echo 'version mismatch'; exit 18");
    expect(await diagnoseRuntime({ env, gpus: "0" })).toMatchObject([{ name: "gpu", ok: false }]);
    await expect(diagnoseRuntime({ env: await machineWithSmi(), gpus: "7" })).rejects.toThrow('no GPU "7"');
  });
});
