import { mending } from "../../runtime/runs/reader.ts";
import { readNotebook, type StoredNotebook, writeNotebook } from "../run-folder.ts";
import type { Facts } from "./node.ts";

type Result = StoredNotebook["results"][string];

/** What a strategy keeps about the run as a whole. */
export interface Notebook {
  findings(): Facts;
  report(findings: Facts): Promise<void>;
  /** Does `work` unless a result is stored under `name`. Workers that ask at the same time share one result. */
  once(name: string, work: () => Promise<Result>): Promise<Result>;
}

export function openNotebook(runFolder: string): Notebook {
  const book = readNotebook(mending, runFolder);
  const begun = new Map<string, Promise<Result>>();

  // One write at a time, so that an earlier one cannot land on top of a later one.
  let saving = Promise.resolve();
  function save(): Promise<void> {
    saving = saving.then(() => writeNotebook(runFolder, book));
    return saving;
  }

  async function keep(name: string, work: () => Promise<Result>): Promise<Result> {
    const stored = book.results[name];
    if (stored) return stored;
    const result = await work();
    book.results[name] = result;
    await save();
    return result;
  }

  return {
    findings: () => book.findings,
    report(findings) {
      Object.assign(book.findings, findings);
      return save();
    },
    once(name, work) {
      // If the first to ask is cut off by its own deadline, the next does the work.
      const result = begun.get(name)?.catch(() => keep(name, work)) ?? keep(name, work);
      begun.set(name, result);
      return result;
    },
  };
}
