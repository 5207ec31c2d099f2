// Reads what checkpointer.ts has stored. It is apart from that file so that a reader need not load LangGraph.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { z } from "zod";
import { temporaryName } from "../../runtime/runs/leftovers.ts";
import { findingSchema } from "../../task/finding.ts";
import { outcomeSchema, repairRecordSchema } from "../outcome.ts";
import { checkpointFile } from "./folder.ts";

/** The dataset's state has no namespace, and each proposal's has its own. SQLite takes `value` from the greatest id's row. */
const LATEST_STATES = "SELECT namespace, max(id), CAST(value AS TEXT) AS state FROM checkpoints GROUP BY namespace";

const stateSchema = z.object({
  id: z.string().optional(),
  proposal: z
    .object({ idea: z.string(), reason: z.string(), metric: z.string(), targets: z.array(z.string()) })
    .optional(),
  recipe: z
    .object({ metric: z.string(), targets: z.array(z.string()), description: z.object({ title: z.string() }) })
    .nullish(),
  defects: z.array(findingSchema).default([]),
  warnings: z.array(findingSchema).default([]),
  repairs: z.array(repairRecordSchema).default([]),
  notes: z.array(z.string()).default([]),
  outcomes: z.array(outcomeSchema).default([]),
});
export type StoredState = z.infer<typeof stateSchema>;

const checkpointSchema = z.object({ checkpoint: z.object({ channel_values: stateSchema }) });

/** The state of a run that has stored none. */
export const EMPTY_STATE = stateSchema.parse({});

/** The database and its write-ahead log. */
export function checkpointFiles(version: string): [string, string] {
  return [checkpointFile(version), `${checkpointFile(version)}-wal`];
}

/**
 * The latest state of the dataset and of each of its proposals. It opens a copy of the database, because even a
 * read-only connection writes files beside one that keeps a log.
 */
export function readLatestStates(files: { bytes(path: string): Buffer | undefined }, version: string): StoredState[] {
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  const scratch = join(tmpdir(), temporaryName());
  mkdirSync(scratch, { mode: 0o700 });
  try {
    for (const file of checkpointFiles(version)) writeFileSync(join(scratch, basename(file)), files.bytes(file) ?? "");
    using database = new DatabaseSync(checkpointFile(scratch));
    database.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF");
    if (!database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'checkpoints'").get()) return [];
    const rows = database.prepare(LATEST_STATES).all();
    return rows.map(({ state }) => checkpointSchema.parse(JSON.parse(String(state))).checkpoint.channel_values);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
