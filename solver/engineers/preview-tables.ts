import { readdir, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { clip, listWithin } from "../../runtime/excerpt.ts";
import { openDatabaseFor } from "../../runtime/sql.ts";
import { mean, sum } from "../../runtime/statistics.ts";
import type { Scoring } from "../../task/schema.ts";
import { type CsvFile, openCsv } from "../../task/split/csv.ts";
import { textRows } from "../../task/split/sample.ts";

const SAMPLE_ROWS = 2000;
const SAMPLE_FILES = 20;
const MOST_COLUMNS = 60;
const TRAIN_CHARACTERS = 2400;
const OTHER_FILES_CHARACTERS = 1200;
const NAMES_CHARACTERS = 400;
const VALUE_CHARACTERS = 40;
/** A column with no more distinct values than this has them all listed. */
const FEW_VALUES = 8;
const MOST_CATEGORIES = 255;
const ISO_DATE = /^\d{4}-\d\d-\d\d([T ][\d:.Z+-]+)?$/;

/** The files that every task has. The prompt explains them itself. */
const STANDARD_FILES = ["train.csv", "test.csv", "sample_submission.csv", "task.json", "description.md"];

interface Preview {
  dataPreview: string;
  featureColumns: number;
  textCharacters: number;
  mediaBytes: number;
}

/** Describes a script's `input/` folder in a few thousand characters, however large the data is. */
export async function previewInput(
  input: string,
  scoring: Scoring,
  rows: { train: number; test: number },
  mediaColumns: string[] = [],
): Promise<Preview> {
  const path = join(input, "train.csv");
  const train = await openCsv(path, "cell");
  const inTest = new Set(await columnsOf(join(input, "test.csv")));
  const trainOnly = train.cells.map(({ name }) => name).filter((name) => !inTest.has(name));
  const others = (await readdir(input)).filter((name) => !STANDARD_FILES.includes(name)).sort();
  const stride = Math.ceil(rows.train / SAMPLE_ROWS);
  const sample = await sampleColumns(path, train, scoring, stride);
  const isFeature = (name: string) => inTest.has(name) && name !== scoring.idColumn;
  const dataPreview = [
    `input/train.csv: ${rows.train} rows, ${train.cells.length} columns${stride > 1 ? ". In a sample" : ""}:`,
    describeColumns(sample, train, scoring),
    `input/test.csv: ${rows.test} rows, the same columns without ${quoteNames(trainOnly)}`,
    "input/sample_submission.csv: the submission's format",
    "input/task.json: the metric, id column and targets",
    listWithin(await Promise.all(others.map((name) => describeEntry(input, name))), OTHER_FILES_CHARACTERS, "\n"),
  ]
    .join("\n")
    .trimEnd();
  const texts = [...sample].filter(([name]) => isFeature(name)).map(([, cells]) => freeTextLength(cells));
  return {
    dataPreview,
    featureColumns: [...inTest].filter(isFeature).length,
    textCharacters: sum(texts),
    mediaBytes: sum(await Promise.all(mediaColumns.map((name) => meanFileBytes(input, sample.get(name) ?? [])))),
  };
}

async function meanFileBytes(input: string, cells: string[]): Promise<number> {
  const paths = cells.filter((cell) => cell !== "").slice(0, SAMPLE_FILES);
  const files = await Promise.all(paths.map((path) => stat(join(input, path))));
  return sum(files.map(({ size }) => size)) / Math.max(1, files.length);
}

/** The targets come first, so that they are never among the columns that a wide table leaves out. */
async function sampleColumns(path: string, train: CsvFile, { idColumn, targets }: Scoring, stride: number) {
  const names = [...new Set([...targets, ...train.cells.map(({ name }) => name)])].slice(0, MOST_COLUMNS);
  const cells = names.map((name) => train.cell(name).sql);
  // From all through the file, because the first rows of a table in time or class order are not typical.
  const rows = await readRows(path, cells, `${train.scan} WHERE hash(${train.cell(idColumn).sql}) % ${stride} = 0`);
  return new Map(names.map((name, column) => [name, rows.map((row) => row[column] ?? "")]));
}

function describeColumns(sample: Map<string, string[]>, train: CsvFile, { targets, classes }: Scoring): string {
  const lines = new Map<string, string>();
  let characters = 0;
  for (const [name, cells] of sample) {
    const shares = classes && targets.includes(name) ? `; ${describeShares(cells)}` : "";
    const line = `- ${JSON.stringify(clip(name, 200))}: ${describeValues(cells)}${shares}`;
    lines.set(name, line);
    characters += line.length;
    if (characters > TRAIN_CHARACTERS) break;
  }
  const others = train.cells.map(({ name }) => name).filter((name) => !lines.has(name));
  return [...lines.values(), ...(others.length > 0 ? [`- also ${quoteNames(others)}`] : [])].join("\n");
}

/** How rare the classes are decides the loss, the weights and the thresholds. */
function describeShares(cells: string[]): string {
  const counted = [...Map.groupBy(cells, (cell) => cell)].sort(([, a], [, b]) => b.length - a.length);
  const shares = counted.map(
    ([value, rows]) =>
      `${JSON.stringify(clip(value, VALUE_CHARACTERS))} ${Number(((100 * rows.length) / cells.length).toPrecision(2))}%`,
  );
  return `shares ${(shares.length > FEW_VALUES ? [...shares.slice(0, 2), "…", shares.at(-1)] : shares).join(", ")}`;
}

/** The mean length of a column of free text; 0 for numbers, dates, categories and paths. */
function freeTextLength(cells: string[]): number {
  const values = cells.filter((cell) => cell !== "");
  const worded = values.filter((value) => /\p{L}/u.test(value) && /\S\s+\S|^[^/]{30}/.test(value));
  if (worded.length <= values.length / 2 || new Set(values).size <= Math.min(MOST_CATEGORIES, values.length / 2))
    return 0;
  return sum(values.map(({ length }) => length)) / cells.length;
}

async function readRows(path: string, cells: string[], from: string): Promise<string[][]> {
  const database = await openDatabaseFor({ files: [path] });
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
  if (distinct.every((value) => ISO_DATE.test(value))) {
    const dates = distinct.map((value) => clip(value, VALUE_CHARACTERS)).sort();
    return `date, ${dates[0]} to ${dates.at(-1)}${note}`;
  }
  const quoted = (count: number) =>
    distinct
      .slice(0, count)
      .map((value) => JSON.stringify(clip(value, VALUE_CHARACTERS)))
      .join(", ");
  if (distinct.length <= FEW_VALUES) return `text, one of ${quoted(FEW_VALUES)}${note}`;
  const meanLength = Math.round(mean(values.map(({ length }) => length)));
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
