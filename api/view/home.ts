import heldout from "../../package.json" with { type: "json" };
import { readProgress } from "./arena.ts";
import { type Catalogue, readLineup } from "./catalogue.ts";
import type { HomeDocument } from "./documents.ts";
import { isGenerating } from "./factory.ts";
import { readLocks } from "./locks.ts";
import type { Reading } from "./reading.ts";
import { searchSummary } from "./search.ts";
import { linkTo } from "./survey.ts";

export function homeDocument(reading: Reading, catalogue: Catalogue): HomeDocument {
  const locks = readLocks(reading);
  const [task] = catalogue.tasks.values();
  return {
    name: catalogue.name,
    version: heldout.version,
    exported: null,
    task: task?.folder === "." ? linkTo(task) : null,
    factories: catalogue.factories.map((factory) => ({
      ...linkTo(factory),
      tasks: factory.tasks.length,
      running: isGenerating(reading, factory),
    })),
    arenas: catalogue.arenas.flatMap((arena) => {
      const lineup = readLineup(reading, arena);
      if (!lineup) return [];
      const { state } = readProgress(reading, locks, arena, lineup);
      return { ...linkTo(arena), state, contestants: lineup.contestants.length, tasks: lineup.tasks.length };
    }),
    searches: catalogue.searches.map((search) => searchSummary(reading, catalogue, locks, search)),
    problems: [...new Map([...catalogue.problems, ...reading.problems].map((each) => [each.file, each])).values()],
    withheld: [],
  };
}
