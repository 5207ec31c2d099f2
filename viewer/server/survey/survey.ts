import { basename, join } from "node:path/posix";
import { isArena } from "../../../arena/folder.ts";
import { listWork, workFolder } from "../../../pipeline/factory/folder.ts";
import { runName } from "../../../runtime/runs/names.ts";
import { isSearch } from "../../../solver/run-folder.ts";
import { TASK_FILES } from "../../../task/schema.ts";
import type { Link, Problem } from "../../documents.ts";
import type { FolderReader } from "../folder-reader.ts";

/** Enough for a project's `runs/<comparison>/<task>/<search>`, with two folders to spare. */
const MAX_DEPTH = 6;
/** Folders that are neither a task nor a run, so that a view of a whole disk still opens. */
const MAX_OTHER_FOLDERS = 50_000;
const PASSED_OVER = /^(\..*|node_modules|site-packages|private)$/;

/** Something that heldout made, and its path within the viewed folder. */
export interface Place extends Link {
  folder: string;
}

export interface Factory extends Place {
  tasks: Place[];
  /** The run folder of each dataset that went through the pipeline. */
  generations: Place[];
}

/** What a folder holds. Requests are looked up here by id, so that no address ever becomes a path. */
export interface Survey {
  name: string;
  /** By id. */
  tasks: Map<string, Place>;
  factories: Factory[];
  arenas: Place[];
  searches: Place[];
  problems: Problem[];
}

export function placeOf(folder: string, name = basename(folder)): Place {
  return { id: runName(name, folder), name, folder };
}

export function linkTo({ id, name }: Link): Link {
  return { id, name };
}

export function surveyFolder(reader: FolderReader, name: string): Survey {
  const survey: Survey = {
    name,
    tasks: new Map(),
    factories: [],
    arenas: [],
    searches: [],
    problems: reader.problems,
  };
  const place = (folder: string) => placeOf(folder, folder === "." ? name : undefined);
  const inside = (folder: string) => reader.list(folder, "folders").map((child) => join(folder, child));
  let others = 0;

  /** Returns the folder's place if it is a task. */
  function visit(folder: string, depth: number): Place | undefined {
    if (reader.has(join(folder, TASK_FILES.spec))) {
      const task = place(folder);
      survey.tasks.set(task.id, task);
      return task;
    }
    if (isArena(reader, folder)) survey.arenas.push(place(folder));
    else if (isSearch(reader, folder)) survey.searches.push(place(folder));
    else if (depth < MAX_DEPTH) descend(folder, depth);
    return undefined;
  }

  function descend(folder: string, depth: number): void {
    if (++others === MAX_OTHER_FOLDERS) {
      survey.problems.push({ file: folder, message: "There are too many folders to search. View a smaller one." });
    }
    if (others >= MAX_OTHER_FOLDERS) return;
    const children = inside(folder);
    const tasks = children.flatMap((child) =>
      PASSED_OVER.test(basename(child)) ? [] : (visit(child, depth + 1) ?? []),
    );
    const work = children.includes(workFolder(folder)) ? listWork(reader, folder) : undefined;
    const generations = work?.datasetRuns.map(place) ?? [];
    const kept = work?.others ?? [];
    survey.arenas.push(...kept.filter((child) => isArena(reader, child)).map(place));
    if (tasks.length + generations.length > 0) survey.factories.push({ ...place(folder), tasks, generations });
  }

  visit(".", 0);
  return survey;
}
