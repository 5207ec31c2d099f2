import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { HeldoutError, messageOf, sharedFaultError, sharedInputError } from "../errors.ts";
import { moveIntoPlace, sha256 } from "../files.ts";
import type { Gpu } from "../gpu/detect.ts";
import type { PythonEvent } from "./events.ts";
import { type Interpreter, inspectInterpreter, OLDEST_PYTHON } from "./interpreter.ts";
import { type Environment, keepAlive, runProgram } from "./program.ts";

const requirements = (name: string) => fileURLToPath(new URL(name, import.meta.url));
/** The pinned environments. Each has a folder of its own, so that adding torch leaves the others as they are. */
const PLAIN = {
  files: [requirements("./requirements.txt")],
  notice: "Installing pandas, scikit-learn and LightGBM. This happens once and takes about a minute.",
};
const WITH_TORCH = {
  files: [...PLAIN.files, requirements("./requirements-torch.txt")],
  notice: "Installing torch, pandas, scikit-learn and LightGBM. This happens once. With CUDA it takes about 6 GB.",
};
/** The last torch whose wheel on PyPI is built for CUDA 12. Later ones are for CUDA 13. */
const WITH_CUDA_12 = { ...WITH_TORCH, files: [...PLAIN.files, requirements("./requirements-torch-cuda12.txt")] };
/** CUDA 13 needs this driver, and has dropped the Volta cards. */
const CUDA_13_DRIVER = 580;
const VOLTA = /\b(G?V100|TITAN V\b)/i;
type Pins = typeof PLAIN;

const CANDIDATES = ["python3", "python3.13", "python3.12", "python3.11", "python3.14", "python"];
const PARTIAL = ".partial-";
const ABANDONED_AFTER_MS = 6 * 3_600_000;

export interface PythonOptions {
  /** The user's own interpreter, used as it is. Defaults to HELDOUT_PYTHON. */
  python?: string;
  /** Installs the environment with torch. Once that is there it is always the one used. */
  torch?: boolean;
  /** The GPUs that torch must suit. */
  devices?: Pick<Gpu, "name" | "driver">[];
  env?: Environment;
  onEvent?: (event: PythonEvent) => void;
  signal?: AbortSignal;
}

/** The Python that scripts run in: the user's own if one is named, otherwise the pinned one, installed on first use. */
export function ensurePython(options: PythonOptions = {}): Promise<{ python: string; created: boolean }> {
  return keepAlive(ensurePythonInBackground(options));
}

/** As `ensurePython`, but Node may exit before it is done. */
export async function ensurePythonInBackground(options: PythonOptions): Promise<{ python: string; created: boolean }> {
  const env = options.env ?? process.env;
  const own = options.python ?? env.HELDOUT_PYTHON;
  if (own && options.torch) {
    const remedy = "Install torch there yourself, or unset HELDOUT_PYTHON.";
    throw sharedInputError("own-python", `heldout installs nothing in your own Python, ${own}.`, remedy);
  }
  if (own) return { python: own, created: false };
  const pins = await choosePins(options, env);
  const folder = await folderOf(pins, env);
  const created = !existsSync(pythonIn(folder));
  if (created) await install(folder, pins, { ...options, env });
  return { python: pythonIn(folder), created };
}

/** Machines with different drivers may share a home folder, and so have both builds of torch. */
async function choosePins({ torch, devices = [] }: PythonOptions, env: Environment): Promise<Pins> {
  const isOld = devices.some(({ name, driver }) => Number.parseInt(driver, 10) < CUDA_13_DRIVER || VOLTA.test(name));
  const [suited, other] = isOld ? [WITH_CUDA_12, WITH_TORCH] : [WITH_TORCH, WITH_CUDA_12];
  if (torch) return suited;
  for (const pins of [suited, other]) if (existsSync(pythonIn(await folderOf(pins, env)))) return pins;
  return PLAIN;
}

async function folderOf({ files }: Pins, env: Environment): Promise<string> {
  const hash = sha256(Buffer.concat(await Promise.all(files.map((file) => readFile(file))))).slice(0, 12);
  return join(homeFolder(env), "python", `${process.platform}-${process.arch}-${hash}`);
}

export function homeFolder(env: Environment): string {
  if (env.HELDOUT_HOME) return resolve(env.HELDOUT_HOME);
  const usualCache = join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
  return resolve(env.XDG_CACHE_HOME || usualCache, "heldout");
}

function pythonIn(folder: string): string {
  return join(folder, "bin", "python");
}

/**
 * Builds beside the final folder and renames, so that neither a second command installing at once nor a kill leaves
 * half an environment.
 */
async function install(
  folder: string,
  pins: Pins,
  { env, signal, onEvent }: PythonOptions & { env: Environment },
): Promise<void> {
  const report = (step: PythonEvent["step"], message: string) => onEvent?.({ type: "python-setup", step, message });
  const base = await findPython(env, signal);
  const partial = await makePartial(folder);
  try {
    report("creating", `Creating a Python ${base.version} environment in ${folder}`);
    const made = await runProgram(base.executable, ["-I", "-m", "venv", partial], { env, signal });
    if (!made.ok) {
      throw sharedFaultError(
        "python-venv-failed",
        `${base.executable} could not create an environment:\n${made.detail}`,
        "Install Python's venv module. On Debian and Ubuntu: sudo apt install python3-venv",
      );
    }
    report("installing", pins.notice);
    const lists = pins.files.flatMap((file) => ["-r", file]);
    const pip = ["-I", "-m", "pip", "install", "--no-input", "--no-user", "--only-binary=:all:", ...lists];
    const installed = await runProgram(pythonIn(partial), pip, { env, signal });
    if (!installed.ok) {
      throw sharedFaultError(
        "python-install-failed",
        `pip could not install the pinned packages for Python ${base.version}:\n${installed.detail}`,
        "Check the network and pip's settings, then run `heldout setup`. Or name your own environment with --python.",
      );
    }
    await publish(partial, folder);
    report("ready", "The Python environment is ready.");
  } finally {
    await rm(partial, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function findPython(env: Environment, signal?: AbortSignal): Promise<Interpreter> {
  const tooOld: string[] = [];
  for (const name of CANDIDATES) {
    try {
      return await inspectInterpreter(name, { env, signal });
    } catch (error) {
      if (!(error instanceof HeldoutError) || signal?.aborted) throw error;
      if (error.code === "python-too-old") tooOld.push(error.message);
    }
  }
  throw sharedFaultError(
    "python-missing",
    [`There is no Python ${OLDEST_PYTHON} or newer on PATH.`, ...tooOld].join(" "),
    "Install one (sudo apt install python3 python3-venv, or brew install python), or name one with --python.",
  );
}

async function makePartial(folder: string): Promise<string> {
  const parent = dirname(folder);
  try {
    await mkdir(parent, { recursive: true });
    await removeAbandoned(parent);
    return await mkdtemp(folder + PARTIAL);
  } catch (error) {
    const message = `Cannot create the Python environment in ${parent}: ${messageOf(error)}`;
    throw sharedFaultError(
      "python-home-unwritable",
      message,
      "Set HELDOUT_HOME to a folder that you can write to.",
      error,
    );
  }
}

async function removeAbandoned(parent: string): Promise<void> {
  const partials = (await readdir(parent)).filter((name) => name.includes(PARTIAL)).map((name) => join(parent, name));
  // Another command may rename or remove any of these folders meanwhile.
  await Promise.allSettled(
    partials.map(async (path) => {
      if (Date.now() - (await stat(path)).mtimeMs > ABANDONED_AFTER_MS) await rm(path, { recursive: true });
    }),
  );
}

async function publish(partial: string, folder: string): Promise<void> {
  try {
    await moveIntoPlace(partial, folder);
  } catch {
    const rivalWon = existsSync(pythonIn(folder));
    if (rivalWon) return;
    // The folder that blocks the rename was made from a Python that has since been uninstalled, so it is replaced.
    await rm(folder, { recursive: true, force: true });
    await moveIntoPlace(partial, folder);
  }
}
