import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Interpreter } from "../python/interpreter.ts";
import { type Environment, runProgram } from "../python/program.ts";
import type { Entry } from "../sandbox/layout.ts";
import type { Gpu } from "./detect.ts";

/** The device nodes that all of a machine's GPUs share. WSL has only `dxg`. */
const CONTROL_NODES = ["nvidiactl", "nvidia-uvm", "nvidia-uvm-tools", "dxg"];
const SYSTEM_PATHS = [
  "/sys/module/nvidia",
  "/sys/module/nvidia_uvm",
  "/sys/devices/system/node",
  "/sys/devices/system/memory",
];
const OWNER_WRITES = 0o200;

/** The folder of the driver's libraries, if a script's loader has to be told of it. */
export async function findDriverFolder(
  interpreter: Interpreter,
  options: { env: Environment; signal: AbortSignal },
): Promise<string | undefined> {
  const script = fileURLToPath(new URL("./find_driver.py", import.meta.url));
  const result = await runProgram(interpreter.executable, ["-I", "-S", script], options);
  return (result.ok && result.stdout) || undefined;
}

/** What any script with a GPU sees, read-only, besides its devices. */
export function driverPaths(folder: string | undefined): string[] {
  return [...(folder ? [folder] : []), ...SYSTEM_PATHS, ...kernelSettings()];
}

/** CUDA will not start unless it can name its threads through /proc, so only the kernel's part is read-only. */
function kernelSettings(): string[] {
  if (process.platform !== "linux") return [];
  const paths = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? [] : [join("/proc", name)]));
  return paths.filter((path) => {
    const status = lstatSync(path);
    return status.isDirectory() || (status.isFile() && status.mode & OWNER_WRITES);
  });
}

/** The nodes of one GPU. Where the driver does not say which is whose, CUDA_VISIBLE_DEVICES alone picks among them. */
export function deviceEntries({ uuid }: Pick<Gpu, "uuid">, root = "/"): Entry[] {
  const minor = minorNumberOf(uuid, join(root, "proc/driver/nvidia/gpus"));
  const own = new RegExp(`^nvidia${minor ?? "\\d+"}$`);
  return readdirSync(join(root, "dev"))
    .filter((name) => own.test(name) || CONTROL_NODES.includes(name))
    .map((name) => ({ kind: "device", path: `/dev/${name}`, source: join(root, "dev", name) }));
}

/** A node is named by this number, which in a container is seldom the index that nvidia-smi shows. */
function minorNumberOf(uuid: string, folder: string): string | undefined {
  const files = existsSync(folder) ? readdirSync(folder).map((bus) => join(folder, bus, "information")) : [];
  const cards = files.filter((file) => existsSync(file)).map((file) => readFileSync(file, "utf8"));
  return cards.find((card) => card.includes(uuid))?.match(/^Device Minor:\s*(\d+)/m)?.[1];
}
