import { mkdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { readJson } from "../../runtime/files.ts";
import { amongSmallest, literal } from "../../runtime/sql.ts";
import { mean } from "../../runtime/statistics.ts";
import { TASK_FILES } from "../../task/schema.ts";
import type { GateContext } from "../gate.ts";
import { contentColumns, normalised, type SplitColumn } from "./rows.ts";

/** One way of comparing rows: by their cells, their texts, or the files of one media column. */
export interface View {
  kind: "table" | "text" | "image" | "audio";
  columns: SplitColumn[];
  /** The most training rows to search. */
  trainRows: number;
}

const matchSchema = z.object({
  id: z.string(),
  /** The nearest training row. */
  twin: z.string(),
  exact: z.boolean(),
  /** How far the twin stands out from the next nearest rows: 1 is what a copy reaches and chance rarely does. */
  closeness: z.number(),
  /** The same by a second measure. */
  isolation: z.number(),
  sameLabel: z.boolean(),
  /** The share of the next nearest rows that have the row's label. */
  neighboursAgree: z.number(),
});
export type Match = z.infer<typeof matchSchema>;

/** `control` holds training rows, looked up among the other training rows. */
const lookupSchema = z.object({ trainRows: z.number(), test: z.array(matchSchema), control: z.array(matchSchema) });
export type Lookup = z.infer<typeof lookupSchema>;

const TEST_ROWS = 3000;
const TABLE_CELLS = 2_500_000;
const TEXT_ROWS = 60_000;
const TEXT_CHARACTERS = 400;
const MEDIA_FILES = 20_000;
const MEDIA_BYTES = 400e6;

async function viewsOf({ database, task }: GateContext, columns: SplitColumn[]): Promise<View[]> {
  const content = contentColumns(columns).filter(({ distinct }) => distinct > 1);
  const texts = content.filter(({ kind }) => kind === "text");
  const cells = content.filter(({ kind }) => kind === "number" || kind === "category");
  const views: View[] = [];
  const tableRows = Math.floor(TABLE_CELLS / Math.max(cells.length, 12));
  if (cells.length > 1) views.push({ kind: "table", columns: [...cells, ...texts], trainRows: tableRows });
  if (texts.length > 0) views.push({ kind: "text", columns: texts, trainRows: TEXT_ROWS });
  for (const column of content) {
    if (column.kind !== "image" && column.kind !== "audio") continue;
    const paths = await database.rows(`SELECT ${column.alias} AS path FROM split_sample WHERE path NOT NULL LIMIT 50`);
    const sizes = await Promise.all(paths.map(({ path }) => stat(join(task.path, TASK_FILES.public, String(path)))));
    const affordable = Math.ceil(MEDIA_BYTES / mean(sizes.map(({ size }) => size)));
    views.push({ kind: column.kind, columns: [column], trainRows: Math.min(MEDIA_FILES, affordable) });
  }
  return views;
}

/** Finds the nearest training rows to a sample of the test rows, in every view. Null where a view has too few rows. */
export async function lookUpNeighbours(
  context: GateContext,
  columns: SplitColumn[],
): Promise<{ ok: true; found: { view: View; lookup: Lookup | null }[] } | { ok: false; reason: string }> {
  const { database, executor, task, signal } = context;
  const views = await viewsOf(context, columns);
  if (views.length === 0) return { ok: true, found: [] };

  const folder = join(context.workFolder, "split");
  const rows = join(folder, "rows");
  await mkdir(rows, { recursive: true });
  const used = [...new Set(views.flatMap((view) => view.columns))];
  const cells = used.map((column) => {
    const cell = column.kind === "text" ? endsOf(normalised(column)) : normalised(column);
    return `${cell} AS ${column.alias}`;
  });
  const trainRows = Math.max(...views.map((view) => view.trainRows));
  const drawn = async (table: "train" | "test", wanted: number) => {
    const smallest = amongSmallest("hash(row)", wanted, await database.number(`SELECT count(*) FROM ${table}`));
    return `(SELECT test, id, hash(label) AS label, ${cells}, hash(row) AS draw FROM split_rows
      WHERE test = ${table === "test"} AND ${smallest} ORDER BY draw LIMIT ${wanted})`;
  };
  const sides = [await drawn("train", trainRows), await drawn("test", Math.min(TEST_ROWS, trainRows))];
  await database.run(`
    COPY (SELECT * EXCLUDE (draw) FROM (${sides.join(" UNION ALL ")}) ORDER BY test, draw)
    TO ${literal(join(rows, "rows.csv"))} (HEADER)`);

  const numeric = used.map(({ alias, kind }) => [alias, kind === "number"]);
  const plan = {
    numeric: { test: false, id: false, label: false, ...Object.fromEntries(numeric) },
    views: views.map((view) => ({ ...view, columns: view.columns.map(({ alias }) => alias) })),
  };
  const execution = await executor.run({
    code: await readFile(new URL("./launch.py", import.meta.url), "utf8"),
    trusted: true,
    mounts: {
      nearest: fileURLToPath(new URL("./nearest", import.meta.url)),
      rows,
      public: join(task.path, TASK_FILES.public),
    },
    files: { "plan.json": JSON.stringify(plan) },
    outputs: ["lookups.json"],
    outFolder: folder,
    signal,
  });
  if (execution.outcome !== "finished") {
    return { ok: false, reason: `${execution.outcome}: ${execution.output.trim().split("\n").at(-1)}` };
  }
  const lookups = await readJson(join(folder, "lookups.json"), z.array(lookupSchema.nullable()));
  return { ok: true, found: views.map((view, at) => ({ view, lookup: lookups[at] ?? null })) };
}

/** Long texts often share an opening, such as a header, so their endings are compared too. */
function endsOf(text: string): string {
  const half = TEXT_CHARACTERS / 2;
  return `if(length(${text}) > ${TEXT_CHARACTERS}, left(${text}, ${half}) || right(${text}, ${half}), ${text})`;
}
