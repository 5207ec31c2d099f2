import { dirname } from "node:path/posix";
import { type MatchKey, matchFolder, matchKeys, readLineup } from "../../../arena/folder.ts";
import { workFolder } from "../../../pipeline/factory/folder.ts";
import { hasBegun, readAbout } from "../../../solver/run-folder.ts";
import type { FolderReader } from "./reader.ts";
import { entryOf, type Factory, type FolderEntry, type FolderScan } from "./scan.ts";

export interface SearchEntry extends FolderEntry {
  match?: MatchKey & { arena: FolderEntry };
}

/** A scan, plus the links between its tasks and runs. Each lookup table is built on first use. */
export interface Catalogue extends FolderScan {
  generation(id: string): { factory: Factory; generation: FolderEntry } | undefined;
  /** Also finds an arena's matches, even those that have not begun. */
  search(id: string): SearchEntry | undefined;
  /**
   * The task that a run names. If several share the name, it is the one in whose collection `heldout run` put the run.
   */
  taskNamed(name: string, run: FolderEntry): FolderEntry | undefined;
  /** The searches on a task that have begun. */
  searchesOn(task: FolderEntry): SearchEntry[];
}

export function matchEntry(arena: FolderEntry, key: MatchKey): SearchEntry {
  const { id, folder } = entryOf(matchFolder(arena.folder, key), `${key.task.id}-${key.contestant}`);
  return { id, folder, name: `${key.contestant} on ${key.task.id}`, match: { ...key, arena } };
}

export function catalogueOf(reader: FolderReader, scan: FolderScan): Catalogue {
  const generations = lazy(() => {
    const all = scan.factories.flatMap((factory) => factory.generations.map((generation) => ({ factory, generation })));
    return new Map(all.map((found) => [found.generation.id, found]));
  });
  const searches = lazy((): SearchEntry[] => [
    ...scan.searches,
    ...scan.arenas.flatMap((arena) => {
      const lineup = readLineup(reader, arena.folder);
      return lineup ? matchKeys(lineup).map((key) => matchEntry(arena, key)) : [];
    }),
  ]);
  const searchesById = lazy(() => new Map(searches().map((search) => [search.id, search])));
  const tasksByName = lazy(() => Map.groupBy(scan.tasks.values(), ({ name }) => name));
  const searchesByTask = lazy(() =>
    Map.groupBy(searches(), (search) => {
      const name = search.match?.task.id ?? readAbout(reader, search.folder)?.task;
      return name === undefined ? undefined : taskNamed(name, search);
    }),
  );

  function taskNamed(name: string, run: FolderEntry): FolderEntry | undefined {
    const named = tasksByName().get(name) ?? [];
    if (named.length === 1) return named[0];
    return named.find(({ folder }) => run.folder.startsWith(workFolder(dirname(folder))));
  }

  return {
    ...scan,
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
