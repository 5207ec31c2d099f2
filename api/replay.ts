import { resolve } from "node:path";
import { isArena, requireLineup } from "../arena/folder.ts";
import { type Replay, replayMatches, tasksToReplay } from "../arena/play/replay.ts";
import { scratchFolder } from "../runtime/files.ts";
import { openResources } from "../runtime/resources.ts";
import { disk } from "../runtime/runs/reader.ts";
import { type ArenaOptions, planArena } from "./arena.ts";
import { checkNumbers } from "./check.ts";

export interface ReplayResult extends Replay {
  folder: string;
}

/**
 * Reruns and regrades an arena's stored scripts, with no model and no key, and changes nothing. Give it the arena's
 * folder, followed by the tasks if they have moved; or whatever `arena` was given.
 */
export async function replayArena(
  paths: string | readonly string[],
  options: ArenaOptions = {},
): Promise<ReplayResult> {
  const { folder, tasks } = await findArena([paths].flat(), options);
  const lineup = requireLineup(disk, folder, "Name the folder of an arena that has run.");
  checkNumbers(options);
  await using resources = await openResources(options);
  await using scratch = await scratchFolder();
  const { signal, onEvent } = options;
  const setting = { executor: resources.executor, scratch: scratch.path, signal, onEvent };
  return { ...(await replayMatches(folder, lineup, tasks, setting)), folder: resolve(folder) };
}

async function findArena(paths: string[], options: ArenaOptions) {
  const folder = paths.find((path) => isArena(disk, path)) ?? options.out;
  if (folder === undefined) return planArena(paths, options);
  return {
    folder,
    tasks: await tasksToReplay(
      folder,
      paths.filter((path) => path !== folder),
    ),
  };
}
