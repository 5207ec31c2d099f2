import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { untilAborted } from "../../runtime/abort.ts";
import { type Course, type CourseOptions, openCourse } from "./course.ts";

export interface Lease extends Disposable {
  course: Course;
}

/** Cuts each task and seed once, however many episodes ask for it. */
export interface Courses extends AsyncDisposable {
  lease(path: string, seed: number, signal: AbortSignal): Promise<Lease>;
}

interface Options extends Omit<CourseOptions, "seed" | "signal"> {
  /** How many that no episode is using stay cut, the most recently used. */
  mostIdle: number;
}

interface Entry {
  folder: Promise<string>;
  course: Promise<Course>;
  cutting: AbortController;
  ready: boolean;
  users: number;
}

export function openCourses(options: Options): Courses {
  /** The least recently used comes first. */
  const entries = new Map<string, Entry>();
  const removals = new Set<Promise<unknown>>();
  // A cut can take as much memory as a script.
  const turn = pLimit(options.executor.workers);

  function cut(path: string, seed: number): Entry {
    const cutting = new AbortController();
    const folder = mkdtemp(join(options.folder, "course-"));
    const open = async (own: string) => {
      cutting.signal.throwIfAborted();
      const course = await openCourse(path, { ...options, folder: own, seed, signal: cutting.signal });
      entry.ready = true;
      return course;
    };
    const entry: Entry = { folder, course: folder.then((own) => turn(open, own)), cutting, ready: false, users: 0 };
    return entry;
  }

  function remove(key: string, entry: Entry): void {
    entries.delete(key);
    entry.cutting.abort();
    const removal = Promise.allSettled([entry.course])
      .then(async () => rm(await entry.folder, { recursive: true, force: true }))
      // What cannot be removed now goes with the whole folder, at the end.
      .catch(() => {})
      .finally(() => removals.delete(removal));
    removals.add(removal);
  }

  /** A cut that failed, or that nobody waits for any more, is forgotten, so that the next to ask tries again. */
  function release(key: string, entry: Entry): void {
    if (--entry.users > 0 || !entries.delete(key)) return;
    if (entry.ready) entries.set(key, entry);
    else remove(key, entry);
    const idle = [...entries].filter(([, { users }]) => users === 0);
    for (const oldest of idle.toReversed().slice(options.mostIdle)) remove(...oldest);
  }

  return {
    async lease(path, seed, signal) {
      const key = JSON.stringify([path, seed]);
      const entry = entries.get(key) ?? cut(path, seed);
      entries.set(key, entry);
      entry.users++;
      try {
        return { course: await untilAborted(entry.course, signal), [Symbol.dispose]: () => release(key, entry) };
      } catch (error) {
        release(key, entry);
        throw error;
      }
    },
    async [Symbol.asyncDispose]() {
      for (const entry of entries) remove(...entry);
      await Promise.all(removals);
    },
  };
}
