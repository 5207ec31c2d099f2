import { dirname } from "node:path/posix";
import { type MatchKey, matchFolder, matchKeys, readLineup } from "../../../arena/folder.ts";
import { workFolder } from "../../../pipeline/factory/folder.ts";
import { hasBegun, readAbout } from "../../../solver/run-folder.ts";
import type { FolderReader } from "../folder-reader.ts";
import { type Factory, type Place, placeOf, type Survey } from "./survey.ts";

export interface SearchPlace extends Place {
  match?: MatchKey & { arena: Place };
}

/** A survey, with the links between what it found. Each lookup table is built on first use. */
export interface Catalogue extends Survey {
  generation(id: string): { factory: Factory; generation: Place } | undefined;
  /** Also finds an arena's matches, even those that have not begun. */
  search(id: string): SearchPlace | undefined;
  /** The task that a run names. If several share the name, it is the one in whose collection `heldout run` put the run. */
  taskNamed(name: string, run: Place): Place | undefined;
  /** The searches on a task that have begun. */
  searchesOn(task: Place): SearchPlace[];
}

export function matchPlace(arena: Place, key: MatchKey): SearchPlace {
  const { id, folder } = placeOf(matchFolder(arena.folder, key), `${key.task.id}-${key.contestant}`);
  return { id, folder, name: `${key.contestant} on ${key.task.id}`, match: { ...key, arena } };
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
      return lineup ? matchKeys(lineup).map((key) => matchPlace(arena, key)) : [];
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
    return named.find(({ folder }) => run.folder.startsWith(workFolder(dirname(folder))));
  }

  return {
    ...survey,
    generation: (id) => generations().get(id),
    search: (id) => searchesById().get(id),
    taskNamed,
    searchesOn: (task) => (searchesByTask().get(task) ?? []).filter((search) => hasBegun(reader, search.folder)),
  };
}

function lazy<Value extends object>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}
