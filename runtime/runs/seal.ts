// A record, such as a node or a result, lists the hashes of the files beside it, so that none is believed once it is torn.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { sha256File } from "../files.ts";

/** SHA-256 by file name. Records of the first release have none. */
export const sealSchema = z.record(z.string(), z.string()).optional();
type Seal = z.infer<typeof sealSchema>;

export async function sealOf(folder: string, names: string[]): Promise<Seal> {
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await sha256File(join(folder, name))])));
}

/** Whether the files are as they were sealed. Without a seal, whether none of `names` looks torn. */
export async function areWhole(folder: string, seal: Seal, names: string[]): Promise<boolean> {
  const isWhole = async (name: string) => {
    const path = join(folder, name);
    return seal ? seal[name] === (await sha256File(path).catch(unlessMissing)) : !(await looksTorn(path));
  };
  return (await Promise.all((seal ? Object.keys(seal) : names).map(isWhole))).every(Boolean);
}

/** Whether a text file is missing, is empty, holds zeros or is a table or page that stops within a line. */
export async function looksTorn(path: string): Promise<boolean> {
  const bytes = await readFile(path).catch(unlessMissing);
  return !bytes?.length || bytes.includes(0) || (/\.(csv|md)$/.test(path) && bytes.at(-1) !== "\n".charCodeAt(0));
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}
