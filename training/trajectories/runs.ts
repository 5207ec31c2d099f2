import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { readIfThere } from "../../arena/folder/store.ts";
import { inputError } from "../../runtime/errors.ts";
import { readJson } from "../../runtime/files.ts";
import { RESULT_FILES, resultSchema, type Solution } from "../../solver/finish/solution.ts";
import type { SearchNode } from "../../solver/search/node.ts";
import { openTree } from "../../solver/search/tree.ts";
import { TASK_FILES } from "../../task/schema.ts";

const RUN_FILE = "run.json";

const kindSchema = z.object({ kind: z.string() });
const searchSchema = z.object({
  format: z.literal(1),
  settings: z.object({ task: z.string(), strategy: z.string(), seed: z.number(), maxRows: z.number().nullish() }),
});
const matchSchema = z.object({ task: z.object({ id: z.string(), version: z.string() }) });
const aboutSchema = z.object({ task: z.string(), path: z.string().optional() });

export interface Place {
  folder: string;
  /** Its path from the folder that was given, that folder's name included. */
  name: string;
}

/** A search, finished or not, as its folder has it. */
export interface StoredRun extends Place {
  /** Older runs know their task by its version alone. */
  task: { version: string; id?: string; path?: string };
  strategy: string;
  seed: number;
  maxRows?: number;
  nodes: SearchNode[];
  solution?: Solution;
}

/** The searches in or under each folder, in name order and each once. */
export async function findRuns(given: readonly string[]): Promise<Place[]> {
  const places = new Map<string, Place>();
  for (const folder of given.map((path) => resolve(path))) {
    const entry = await stat(folder).catch(() => undefined);
    const found = entry?.isDirectory() ? await runsUnder({ folder, name: basename(folder) }) : [];
    if (found.length === 0) {
      const what = entry ? `${folder} holds no search.` : `There is no ${folder}.`;
      throw inputError("run-not-found", what, "Give a folder that `heldout solve`, `arena` or `compare` wrote.");
    }
    for (const place of found) places.set(place.folder, places.get(place.folder) ?? place);
  }
  return [...places.values()];
}

async function runsUnder({ folder, name }: Place): Promise<Place[]> {
  if ((await readIfThere(join(folder, RUN_FILE), kindSchema))?.kind === "solve") return [{ folder, name }];
  if (existsSync(join(folder, TASK_FILES.spec))) return [];
  const children = (await readdir(folder, { withFileTypes: true })).filter((entry) => entry.isDirectory());
  const found: Place[][] = [];
  for (const child of children.map((entry) => entry.name).sort()) {
    found.push(await runsUnder({ folder: join(folder, child), name: `${name}/${child}` }));
  }
  return found.flat();
}

/** Takes no lock and writes nothing, so the search may still be running. */
export async function readRun(place: Place): Promise<StoredRun> {
  const file = (name: string) => join(place.folder, name);
  const { task: version, strategy, seed, maxRows } = (await readJson(file(RUN_FILE), searchSchema)).settings;
  const about = await readIfThere(file(RESULT_FILES.about), aboutSchema);
  // A blind arena's search knows only a disguised copy, so the match has the last word.
  const match = await readIfThere(file("match.json"), matchSchema);
  return {
    ...{ ...place, strategy, seed, maxRows: maxRows ?? undefined },
    task: { version, id: about?.task, path: about?.path, ...match?.task },
    nodes: existsSync(file("nodes")) ? (await openTree(place.folder)).nodes() : [],
    solution: await readIfThere(file(RESULT_FILES.result), resultSchema),
  };
}
