import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path/posix";
import { z } from "zod";
import { stemOf } from "../../../intake/names.ts";
import { outcomeSchema, repairRecordSchema } from "../../../pipeline/outcome.ts";
import { temporaryName } from "../../../runtime/runs/leftovers.ts";
import { runName } from "../../../runtime/runs/names.ts";
import { findingSchema } from "../../../task/finding.ts";
import type { FolderReader } from "../folder-reader.ts";
import type { Place } from "../survey/survey.ts";

const DATABASE = "checkpoints.sqlite";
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
type State = z.infer<typeof stateSchema>;

const checkpointSchema = z.object({ checkpoint: z.object({ channel_values: stateSchema }) });
const runSchema = z.object({ settings: z.object({ dataset: z.string() }) });
const failureSchema = z.object({ defect: findingSchema });

/** What the pipeline recorded of one proposal, or of a dataset that has given none. */
export interface Proposed extends Omit<State, "id" | "outcomes"> {
  /** It ends with `_` and the id of its generation. */
  id: string;
  /** For one that was verified, the name of its task's folder. */
  name: string;
  dataset: string;
  verdict: "verified" | "rejected" | "pending";
}

/** The proposals of one dataset's run. A rejected one leaves no folder, so its checkpoints are its only record. */
export function proposalsOf(reader: FolderReader, generation: Place): Proposed[] {
  const run = reader.cachedJson(join(generation.folder, "run.json"), runSchema);
  const dataset = run ? stemOf(run.settings.dataset.replace(/\/+$/, "")) : generation.name;
  const proposed = (key: unknown, { id, outcomes, ...state }: State): Proposed => {
    const [outcome] = outcomes;
    return {
      ...state,
      id: `${runName(id ?? dataset, key)}_${generation.id}`,
      name: outcome?.id ?? id ?? dataset,
      dataset,
      verdict: outcome?.verdict ?? "pending",
      ...(outcome?.verdict === "rejected" && { defects: outcome.defects }),
    };
  };

  // There is a folder for each version of the dataset's content.
  const proposals = reader.list(generation.folder, "folders").flatMap((version) => {
    const file = join(generation.folder, version, DATABASE);
    const states = reader.kept([file, `${file}-wal`], stateSchema, () => latestStates(reader, file)) ?? [];
    return states
      .filter(({ proposal, outcomes }) => proposal || outcomes[0]?.id === null)
      .map((state) => proposed([version, state.id], state));
  });
  const failure = reader.cachedJson(join(generation.folder, "failure.json"), failureSchema);
  if (proposals.length > 0 && !failure) return proposals;
  const itself = proposed(null, stateSchema.parse({}));
  return [...proposals, failure ? { ...itself, verdict: "rejected", defects: [failure.defect] } : itself];
}

/** From a copy, since even a read-only connection writes files beside a database that keeps a log. */
function latestStates(reader: FolderReader, file: string): State[] {
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  const scratch = join(tmpdir(), temporaryName());
  mkdirSync(scratch, { mode: 0o700 });
  try {
    for (const suffix of ["", "-wal"]) {
      writeFileSync(join(scratch, DATABASE + suffix), reader.bytes(file + suffix) ?? "");
    }
    using database = new DatabaseSync(join(scratch, DATABASE));
    database.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF");
    if (!database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'checkpoints'").get()) return [];
    const rows = database.prepare(LATEST_STATES).all();
    return rows.map(({ state }) => checkpointSchema.parse(JSON.parse(String(state))).checkpoint.channel_values);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
