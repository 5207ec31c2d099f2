import { existsSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { type HeldoutError, messageOf, sharedInputError } from "../errors.ts";

export const WEIGHTS_MOUNT = "weights";
const MOST_ENTRIES = 50_000;
/** The list of files goes into prompts, so it is kept short. */
const MOST_LISTED = 100;

export interface Weights {
  folder: string;
  /** As a script names them, the shallowest first. */
  files: string[];
}

/** Checks that a folder can be shown to every script. */
export function openWeights(path: string): Weights {
  const refuse = (reason: string, remedy = "Give --weights a folder that holds only pretrained weights.") =>
    sharedInputError("bad-weights", `Cannot use ${path} as weights: ${reason}.`, remedy);
  if (!existsSync(path) || !statSync(path).isDirectory()) throw refuse("there is no such folder");
  const folder = realpathSync(path);
  const around = ancestorsOf(folder).find(isPrivateData);
  if (around) throw refuse(`it lies in a task's private data, ${around}`);
  const files = filesUnder(folder, refuse).slice(0, MOST_LISTED);
  return { folder, files: files.map((file) => join(WEIGHTS_MOUNT, relative(folder, file))) };
}

function filesUnder(root: string, refuse: (reason: string, remedy?: string) => HeldoutError): string[] {
  const [folders, files]: [string[], string[]] = [[root], []];
  for (const folder of folders) {
    if (isPrivateData(folder)) throw refuse(`it holds a task's private data, ${folder}`);
    if (folders.length + files.length > MOST_ENTRIES) throw refuse(`it holds more than ${MOST_ENTRIES} files`);
    for (const entry of entriesOf(folder, refuse)) {
      const path = join(folder, entry.name);
      if (entry.isSymbolicLink() && leadsOut(path, root)) {
        throw refuse(
          `${path} is a link that would lead nowhere in a sandbox`,
          "Name a folder that also holds what the link points to, or copy it with `cp -rL`.",
        );
      }
      (entry.isDirectory() ? folders : files).push(path);
    }
  }
  return files.filter((file) => !/(^|\/)\./.test(relative(root, file)));
}

function entriesOf(folder: string, refuse: (reason: string) => HeldoutError) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    throw refuse(messageOf(error));
  }
}

function leadsOut(link: string, root: string): boolean {
  const target = readlinkSync(link);
  return isAbsolute(target) || relative(root, resolve(dirname(link), target)).split("/")[0] === "..";
}

function isPrivateData(folder: string): boolean {
  return basename(folder) === "private" && existsSync(join(dirname(folder), "task.json"));
}

function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [] : [folder, ...ancestorsOf(dirname(folder))];
}
