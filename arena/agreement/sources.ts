import { extname } from "node:path";
import { z } from "zod";
import { openSheet } from "../../intake/delimited/sheet.ts";
import { inputError } from "../../runtime/errors.ts";
import { readJson } from "../../runtime/files.ts";
import { isFolder, ratePath, rateResults } from "../rating/rate.ts";
import { layoutOf, readResults } from "../rating/results/from-csv.ts";
import { readRatingSheet } from "./sheet.ts";
import type { RatingSet } from "./study.ts";

const ratingsSchema = z.array(z.object({ contestant: z.string(), elo: z.number() }));
const reportSchema = z.object({
  ratings: ratingsSchema,
  modalities: z.array(z.object({ modality: z.string(), ratings: ratingsSchema })).default([]),
  warnings: z.array(z.string()).default([]),
});

interface Source {
  /** What the report calls it. */
  name: string;
  path: string;
}

interface SetsAndWarnings {
  sets: RatingSet[];
  warnings: string[];
}

/** The rating sets in some files and arena folders. */
export async function gatherSets(sources: readonly Source[]): Promise<SetsAndWarnings> {
  const gathered: SetsAndWarnings = { sets: [], warnings: [] };
  for (const { name, path } of sources) {
    const { sets, warnings } = await readSource(path);
    const [overall, parts] = [sets.filter((set) => set.name === ""), sets.filter((set) => set.name !== "")];
    // An overall table contains its modalities, so it is never compared with them.
    const chosen = overall.length > 0 && (sources.length > 1 || parts.length < 2) ? overall : parts;
    const nameOf = (set: string) => (chosen.length === 1 ? name : sources.length > 1 ? `${name}: ${set}` : set);
    gathered.sets.push(...chosen.map((set) => ({ ...set, name: nameOf(set.name) })));
    gathered.warnings.push(...warnings.map((warning) => `${name}: ${warning}`));
  }
  return { ...gathered, sets: unifySpellings(gathered.sets) };
}

async function readSource(path: string): Promise<SetsAndWarnings> {
  if (await isFolder(path)) return setsOf(await ratePath(path));
  if (extname(path).toLowerCase() === ".json") return setsOf(await readJson(path, reportSchema));
  const sheet = await openSheet(path);
  if (layoutOf(sheet)) return setsOf(rateResults(readResults(sheet)));
  const { sets, unread } = readRatingSheet(sheet);
  return { sets, warnings: unread.length > 0 ? [`These columns were not read as ratings: ${unread.join(", ")}.`] : [] };
}

function setsOf({ ratings, modalities, warnings }: z.infer<typeof reportSchema>): SetsAndWarnings {
  const sets = [{ modality: "", ratings }, ...modalities].map(({ modality, ratings }) => ({
    name: modality,
    ratings: new Map(ratings.map(({ contestant, elo }) => [contestant, elo])),
  }));
  return { sets, warnings };
}

/** Sets from different sources may capitalise a name differently. The first spelling is used for all. */
function unifySpellings(sets: RatingSet[]): RatingSet[] {
  const spellings = Map.groupBy(
    sets.flatMap(({ ratings }) => [...ratings.keys()]),
    (name) => name.toLowerCase(),
  );
  return sets.map(({ name, ratings }) => {
    const respelt = new Map([...ratings].map(([own, elo]) => [spellings.get(own.toLowerCase())?.[0] ?? own, elo]));
    if (respelt.size === ratings.size) return { name, ratings: respelt };
    throw inputError("conflicting-spelling", `Two contestants in ${name} differ only in letter case.`, "Rename one.");
  });
}
