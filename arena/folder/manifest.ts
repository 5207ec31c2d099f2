import { join, relative, resolve } from "node:path";
import { z } from "zod";
import { writeJson } from "../../runtime/files.ts";
import type { EnteredTasks } from "../play/lineup.ts";
import type { Identity } from "./roster.ts";
import { type Lineup, readIfThere, readMatches } from "./store.ts";

const MANIFEST_FILE = "manifest.json";

/** What produced the lineup's results. All of it comes from the matches, which may have run on other days and machines. */
export async function writeManifest(
  arena: string,
  lineup: Lineup,
  identities: Identity[],
  tasks: EnteredTasks,
): Promise<void> {
  const finished = (await readMatches(arena, lineup)).flatMap(({ match }) =>
    match?.outcome.status === "finished" ? [{ ...match, servedModels: match.outcome.servedModels ?? [] }] : [],
  );
  const contestants = identities.map((identity) => {
    const matches = finished.filter(({ contestant }) => contestant === identity.name);
    return {
      ...identity,
      servedModels: [...new Set(matches.flatMap(({ servedModels }) => servedModels))],
      versions: counted(matches, ({ version }) => ({ version })),
      designedTasks: [...new Set(matches.filter(({ designedTask }) => designedTask).map(({ task }) => task.id))],
    };
  });
  await writeJson(join(arena, MANIFEST_FILE), {
    format: 1,
    budget: lineup.budget,
    seeds: lineup.seeds,
    contestants,
    tasks: [...tasks.values()].map(({ task, entry }) => ({ ...entry, path: relative(arena, task.path) })),
    environments: counted(finished, ({ environment }) => ({ ...environment })),
  });
}

/** Each distinct description, with the number of matches that it fits. */
function counted<Match>(matches: Match[], describe: (match: Match) => object): object[] {
  const alike = Map.groupBy(matches, (match) => JSON.stringify(describe(match)));
  return [...alike].map(([description, { length }]) => ({ ...JSON.parse(description), matches: length }));
}

/** Where the tasks were when the arena last ran. */
export async function taskPathsOf(arena: string): Promise<string[]> {
  const schema = z.object({ format: z.literal(1), tasks: z.array(z.object({ path: z.string() })) });
  const manifest = await readIfThere(join(arena, MANIFEST_FILE), schema);
  return manifest?.tasks.map(({ path }) => resolve(arena, path)) ?? [];
}
