import { describe, expect, test } from "vitest";
import { findGpus } from "../../runtime/gpu/detect.ts";
import { deviceEntries } from "../../runtime/gpu/driver.ts";
import { planGpus } from "../../runtime/gpu/share.ts";
import { machineMemoryMb } from "../../runtime/hardware.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { machineWithSmi } from "./gpu-machine.ts";

describe("finding GPUs", () => {
  test.each([
    [undefined, undefined, [0, 1, 2]],
    ["ALL", undefined, [0, 1, 2]],
    ["none", undefined, []],
    ["2, 0,2", undefined, [2, 0]],
    ["GPU-bbb2,GPU-a", undefined, [1, 0]],
    [undefined, "2,GPU-aaa1", [2, 0]],
    [undefined, "1,-1,2", [1]],
    [undefined, "", []],
    ["2", "1,2", [2]],
  ])("--gpus %s under CUDA_VISIBLE_DEVICES=%s gives %j", async (wanted, visible, indexes) => {
    const { gpus } = await findGpus({ env: { ...(await machineWithSmi()), CUDA_VISIBLE_DEVICES: visible } }, wanted);
    expect(gpus.map(({ index }) => index)).toEqual(indexes);
  });

  test("reads a name with a comma, and a device without memory of its own", async () => {
    const env = await machineWithSmi(
      "echo 'WARNING: infoROM is corrupted'; echo '0, GPU-a, GB10, rev. 2, [N/A], 580.1'",
    );
    expect(await findGpus({ env })).toEqual({
      gpus: [{ index: 0, uuid: "GPU-a", name: "GB10, rev. 2", memoryMb: machineMemoryMb(), driver: "580.1" }],
    });
  });

  test.each(["3", "GPU-bbb", "0,", "cuda:0", ""])("refuses --gpus %j and lists those present", async (wanted) => {
    await expect(findGpus({ env: await machineWithSmi() }, wanted)).rejects.toMatchObject({
      kind: "input",
      code: "unknown-gpu",
      message: expect.stringContaining("2 (Tesla T4, GPU-bbb3)"),
    });
  });

  test("says when the device asked for is hidden", async () => {
    const env = { ...(await machineWithSmi()), CUDA_VISIBLE_DEVICES: "1" };
    await expect(findGpus({ env }, "0")).rejects.toThrow('CUDA_VISIBLE_DEVICES="1" hides 2 of 3');
  });

  test("finds none, and no problem, without nvidia-smi", async () => {
    const env = { PATH: await tempFolder() };
    expect(await findGpus({ env })).toEqual({ gpus: [] });
    await expect(findGpus({ env }, "0")).rejects.toThrow("Present: none");
  });

  test.each([
    ["echo 'Driver/library version mismatch'; exit 18", 60, "version mismatch"],
    ["echo 'No devices were found'", 60, "No devices were found"],
    ["trap '' TERM; sleep 2", 0.05, "did not answer"],
  ])("a broken driver (%s) is an error only if a device is named", async (script, patienceSeconds, cause) => {
    const search = { env: await machineWithSmi(script), patienceSeconds };
    expect(await findGpus(search)).toMatchObject({ gpus: [], problem: expect.stringContaining(cause) });
    const refusal = { code: "gpu-unavailable", message: expect.stringContaining(cause) };
    await expect(findGpus(search, "0")).rejects.toMatchObject(refusal);
  });
});

test.each([
  [1, "2.13.0", 1, 40960, undefined, "2 will be idle"],
  [3, "2.13.0", 3, 15360, undefined, "2 (Tesla T4)"],
  [4, "2.13.0+cu130", 3, 7680, "per_process_memory_fraction:0.5000", "enforced for torch"],
  [9, "2.9.1", 3, 5120, undefined, "not enforced"],
])("%i workers with torch %s use %i devices, %i MB each", async (workers, torch, devices, memoryMb, cap, note) => {
  const env = await machineWithSmi();
  const python = { executable: "false", version: "", prefixes: [], userSite: null, packages: { torch }, datasets: [] };
  const plan = await planGpus(await findGpus({ env }), workers, python, { env, signal: new AbortController().signal });
  expect(plan.devices).toHaveLength(devices);
  expect(plan.share?.memoryMb).toBe(memoryMb);
  expect(plan.variables.PYTORCH_CUDA_ALLOC_CONF).toBe(cap);
  expect(plan.notes.join(" ")).toContain(note);
});

test("a GPU's node is found by its minor number, and all are given where that is unknown", async () => {
  const root = await writeFiles(await tempFolder(), {
    ...Object.fromEntries(["nvidia0", "nvidia1", "nvidia10", "nvidiactl", "sda"].map((name) => [`dev/${name}`, ""])),
    "proc/driver/nvidia/gpus/0000:01:00.0/information": "GPU UUID: \t GPU-aaa1\nDevice Minor: \t 1\n",
    "proc/driver/nvidia/gpus/0000:02:00.0/information": "GPU UUID: \t GPU-bbb2\nDevice Minor: \t 0\n",
  });
  const nodesOf = (uuid: string) => deviceEntries({ uuid }, root).map(({ path }) => path);
  expect(nodesOf("GPU-aaa1")).toEqual(["/dev/nvidia1", "/dev/nvidiactl"]);
  expect(nodesOf("GPU-ccc")).toEqual(["/dev/nvidia0", "/dev/nvidia1", "/dev/nvidia10", "/dev/nvidiactl"]);
});
