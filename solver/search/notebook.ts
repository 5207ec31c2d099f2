import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJson, writeJson } from "../../runtime/files.ts";
import type { Usage } from "../../runtime/model/types.ts";
import { usageSchema } from "../../runtime/model/usage.ts";
import { type Facts, factsSchema } from "./node.ts";

const NOTEBOOK_FILE = "notebook.json";

const notebookSchema = z.object({
  format: z.literal(1),
  findings: factsSchema,
  results: z.record(z.string(), z.object({ value: z.unknown().optional(), usage: usageSchema, payer: z.number() })),
});

/** The result of work that is done once in a run. `payer` is the node on which its calls are counted. */
interface Result {
  value?: unknown;
  usage: Usage;
  payer: number;
}

/** What a strategy keeps about the run as a whole. */
export interface Notebook {
  findings(): Facts;
  report(findings: Facts): Promise<void>;
  once(name: string, work: () => Promise<Result>): Promise<Result>;
}

export async function openNotebook(runFolder: string): Promise<Notebook> {
  const path = join(runFolder, NOTEBOOK_FILE);
  const empty: z.infer<typeof notebookSchema> = { format: 1, findings: {}, results: {} };
  const book = existsSync(path) ? await readJson(path, notebookSchema) : empty;
  const begun = new Map<string, Promise<Result>>();

  // One write at a time, so that an earlier one cannot land on top of a later one.
  let saving = Promise.resolve();
  function save(): Promise<void> {
    saving = saving.then(() => writeJson(path, book));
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
