import { readdir, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { openDatabase } from "../runtime/sql.ts";
import type { Scoring } from "../task/schema.ts";
import { type CsvFile, openCsv } from "../task/split/csv.ts";
import { textRows } from "../task/split/sample.ts";
import { clip, listWithin } from "./excerpt.ts";

const SAMPLE_ROWS = 2000;
const MOST_COLUMNS = 60;
const TRAIN_CHARACTERS = 2400;
const OTHER_FILES_CHARACTERS = 1200;
const NAMES_CHARACTERS = 400;
const VALUE_CHARACTERS = 40;
/** A column with no more distinct values than this has them all listed. */
const FEW_VALUES = 8;

/** The files that every task has. The prompt explains them itself. */
const STANDARD_FILES = ["train.csv", "test.csv", "sample_submission.csv", "task.json", "description.md"];

/** Describes a script's `input/` folder in a few thousand characters, however large the data is. */
export async function previewInput(
  input: string,
  scoring: Scoring,
  rows: { train: number; test: number },
): Promise<string> {
  const train = await openCsv(join(input, "train.csv"), "cell");
  const inTest = new Set(await columnsOf(join(input, "test.csv")));
  const trainOnly = train.cells.map(({ name }) => name).filter((name) => !inTest.has(name));
  const others = (await readdir(input)).filter((name) => !STANDARD_FILES.includes(name)).sort();
  const stride = Math.ceil(rows.train / SAMPLE_ROWS);
  return [
    `input/train.csv: ${rows.train} rows, ${train.cells.length} columns${stride > 1 ? ". In a sample" : ""}:`,
    await describeColumns(train, scoring, stride),
    `input/test.csv: ${rows.test} rows, the same columns without ${quoteNames(trainOnly)}`,
    "input/sample_submission.csv: the submission's format",
    "input/task.json: the metric, id column and targets",
    listWithin(await Promise.all(others.map((name) => describeEntry(input, name))), OTHER_FILES_CHARACTERS, "\n"),
  ]
    .join("\n")
    .trimEnd();
}

/** The targets come first, so that they are never among the columns that a wide table leaves out. */
async function describeColumns(train: CsvFile, { idColumn, targets }: Scoring, stride: number): Promise<string> {
  const ordered = [...new Set([...targets, ...train.cells.map(({ name }) => name)])];
  const cells = ordered.slice(0, MOST_COLUMNS).map((name) => train.cell(name).sql);
  // From all through the file, because the first rows of a table in time or class order are not typical.
  const rows = await readRows(cells, `${train.scan} WHERE hash(${train.cell(idColumn).sql}) % ${stride} = 0`);
  const lines: string[] = [];
  let characters = 0;
  for (const [column, name] of ordered.slice(0, MOST_COLUMNS).entries()) {
    const line = `- ${JSON.stringify(clip(name, 200))}: ${describeValues(rows.map((row) => row[column] ?? ""))}`;
    lines.push(line);
    characters += line.length;
    if (characters > TRAIN_CHARACTERS) break;
  }
  if (lines.length < ordered.length) lines.push(`- also ${quoteNames(ordered.slice(lines.length))}`);
  return lines.join("\n");
}

async function readRows(cells: string[], from: string): Promise<string[][]> {
  const database = await openDatabase(":memory:");
  try {
    return await textRows(database, cells, from);
  } finally {
    database.close();
  }
}

async function columnsOf(path: string): Promise<string[]> {
  return (await openCsv(path, "cell")).cells.map(({ name }) => name);
}

function describeValues(cells: string[]): string {
  const values = cells.filter((cell) => cell !== "");
  if (values.length === 0) return "empty";
  const missing = cells.length - values.length;
  const note = missing > 0 ? `, ${Math.ceil((100 * missing) / cells.length)}% missing` : "";
  const distinct = [...Map.groupBy(values, (value) => value)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([value]) => value);
  const numbers = distinct.map(Number).sort((a, b) => a - b);
  if (numbers.every(Number.isFinite)) {
    const short = (value = 0) => (Number.isInteger(value) ? value : Number(value.toPrecision(4)));
    if (numbers.length <= FEW_VALUES) return `number, one of ${numbers.map(short).join(", ")}${note}`;
    return `number, ${short(numbers[0])} to ${short(numbers.at(-1))}${note}`;
  }
  const quoted = (count: number) =>
    distinct
      .slice(0, count)
      .map((value) => JSON.stringify(clip(value, VALUE_CHARACTERS)))
      .join(", ");
  if (distinct.length <= FEW_VALUES) return `text, one of ${quoted(FEW_VALUES)}${note}`;
  const meanLength = Math.round(values.reduce((sum, value) => sum + value.length, 0) / values.length);
  const length = meanLength > VALUE_CHARACTERS ? ` of about ${meanLength} characters` : "";
  return `text, ${distinct.length} distinct values${length}, such as ${quoted(2)}${note}`;
}

async function describeEntry(input: string, name: string): Promise<string> {
  const path = join(input, name);
  const entry = await stat(path);
  if (entry.isDirectory()) {
    const files = (await readdir(path, { recursive: true })).sort();
    const tables = files.filter((file) => extname(file) === ".csv");
    if (tables.length > 0 && tables.length <= FEW_VALUES) {
      return (await Promise.all(tables.map((file) => describeEntry(input, `${name}/${file}`)))).join("\n");
    }
    const example = files.find((file) => extname(file) !== "");
    return `input/${name}/: ${files.length} entries${example ? `, such as ${example}` : ""}`;
  }
  if (extname(name) !== ".csv") return `input/${name}: ${entry.size} bytes`;
  return `input/${name}: columns ${quoteNames(await columnsOf(path))}`;
}

function quoteNames(names: string[]): string {
  return listWithin(
    names.map((name) => JSON.stringify(name)),
    NAMES_CHARACTERS,
  );
}
