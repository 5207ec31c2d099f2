import { dirname, join } from "node:path/posix";
import { type MatchKey, matchFolder, matchKeys, readLineup } from "../../../arena/folder.ts";
import { readAbout } from "../../../solver/run-folder.ts";
import { WORK_FOLDER } from "../../../task/collection.ts";
import type { FolderReader } from "../folder-reader.ts";
import { type Factory, type Place, placeOf, type Survey } from "./survey.ts";

export interface SearchPlace extends Place {
  match?: MatchKey & { arena: Place };
}

/** A survey, with the links between what it found. Each is worked out when it is first wanted. */
export interface Catalogue extends Survey {
  generation(id: string): { factory: Factory; generation: Place } | undefined;
  /** Arenas' matches are searches too, even those that have not begun. */
  search(id: string): SearchPlace | undefined;
  /** The task that a run names. Of several with that name, only the one whose `run` command it was will do. */
  taskNamed(name: string, run: Place): Place | undefined;
  /** Those that have begun. */
  searchesOn(task: Place): SearchPlace[];
}

export function matchPlace(arena: Place, slot: MatchKey): SearchPlace {
  const { id, folder } = placeOf(matchFolder(arena.folder, slot), `${slot.task.id}-${slot.contestant}`);
  return { id, folder, name: `${slot.contestant} on ${slot.task.id}`, match: { ...slot, arena } };
}

export function hasBegun(reader: FolderReader, { folder }: Place): boolean {
  return reader.has(join(folder, "run.json"));
}

export function catalogueOf(reader: FolderReader, survey: Survey): Catalogue {
  const generations = lazy(() => {
    const all = survey.factories.flatMap((factory) =>
      factory.generations.map((generation) => ({ factory, generation })),
    );
    return new Map(all.map((found) => [found.generation.id, found]));
  });
  const searches = lazy((): SearchPlace[] => [
    ...survey.searches,
    ...survey.arenas.flatMap((arena) => {
      const lineup = readLineup(reader, arena.folder);
      return lineup ? matchKeys(lineup).map((slot) => matchPlace(arena, slot)) : [];
    }),
  ]);
  const searchesById = lazy(() => new Map(searches().map((search) => [search.id, search])));
  const tasksByName = lazy(() => Map.groupBy(survey.tasks.values(), ({ name }) => name));
  const searchesByTask = lazy(() =>
    Map.groupBy(searches(), (search) => {
      const name = search.match?.task.id ?? readAbout(reader, search.folder)?.task;
      return name === undefined ? undefined : taskNamed(name, search);
    }),
  );

  function taskNamed(name: string, run: Place): Place | undefined {
    const named = tasksByName().get(name) ?? [];
    if (named.length === 1) return named[0];
    return named.find(({ folder }) => run.folder.startsWith(join(dirname(folder), WORK_FOLDER)));
  }

  return {
    ...survey,
    generation: (id) => generations().get(id),
    search: (id) => searchesById().get(id),
    taskNamed,
    searchesOn: (task) => (searchesByTask().get(task) ?? []).filter((search) => hasBegun(reader, search)),
  };
}

function lazy<Value extends object>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}
