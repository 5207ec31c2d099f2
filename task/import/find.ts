import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import { TASK_FILES } from "../schema.ts";
import type { Competition, ImportFormat } from "./format.ts";

/** Far enough for `checkout/data/prepared/<name>`, and no further, since raw data can be millions of files. */
const DEEPEST = 3;
const DATA_FOLDERS = ["prepared", "data"];

export const isFolder = (path: string) => existsSync(`${path}/`);

/** Every competition at or under a folder, in name order. */
export async function findCompetitions(folder: string, format: ImportFormat, depth = 0): Promise<Competition[]> {
  const prepared = await format.locate(folder);
  if (prepared) return [prepared];
  if (depth === DEEPEST) return [];
  const found: Competition[] = [];
  for (const name of (await readdir(folder)).sort()) {
    if (/^(\.|raw$|node_modules$)/.test(name) || !isFolder(join(folder, name))) continue;
    found.push(...(await findCompetitions(join(folder, name), format, depth + 1)));
  }
  return found;
}

/** A competition is known by its public/ and private/, which may be in a folder `prepared` or `data`. */
export async function locatePrepared(folder: string): Promise<Competition | undefined> {
  const data = [...DATA_FOLDERS.map((name) => join(folder, name)), folder].find(
    (path) => isFolder(join(path, "public")) && isFolder(join(path, "private")),
  );
  if (data === undefined || existsSync(join(data, TASK_FILES.spec))) return undefined;
  const root = DATA_FOLDERS.includes(basename(data)) ? dirname(data) : data;
  return { name: basename(root), root, public: join(data, "public"), private: join(data, "private") };
}

/** The first of some paths under a folder that is there. */
export function firstIn(folder: string, ...paths: string[]): string | undefined {
  return paths.map((path) => join(folder, path)).find(existsSync);
}

/** Finds one of `marks` in the named definitions or else in the competition's folder, or a checkout around it. */
export function findDefinition(
  { name, root }: Competition,
  definitions: string | undefined,
  project: { pythonPackage: string; marks: string[] },
): { folder: string; file: string } {
  const inCheckout = (checkout: string) =>
    [project.pythonPackage, ""].map((inner) => join(checkout, inner, "competitions", name));
  const around = Array.from({ length: DEEPEST + 1 }, (_, level) => resolve(root, "../".repeat(level)));
  const named = (given: string) => [
    ...inCheckout(given),
    join(given, name),
    ...(basename(given) === name ? [given] : []),
  ];
  const places = [...(definitions === undefined ? [] : named(definitions)), root, ...around.flatMap(inCheckout)];
  for (const folder of places) {
    const file = firstIn(folder, ...project.marks);
    if (file) return { folder, file };
  }
  const where = definitions === undefined ? root : `${definitions} or ${root}`;
  throw inputError(
    "no-definition",
    `Found no ${project.marks.join(" or ")} for ${name} in ${where}.`,
    `Check --format, and give the checkout that holds ${project.pythonPackage}/competitions/${name} with --definitions.`,
  );
}
