import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { parse } from "csv-parse";
import type { Scoring } from "../task/schema.ts";
import { clip, listWithin } from "./excerpt.ts";

const SAMPLE_ROWS = 2000;
const SAMPLE_BYTES = 1_000_000;
const TRAIN_CHARACTERS = 2400;
const OTHER_FILES_CHARACTERS = 1200;
const NAMES_CHARACTERS = 400;
const VALUE_CHARACTERS = 40;
/** A column with no more distinct values than this has them all listed. */
const FEW_VALUES = 8;

/** The files that every task has. The prompt explains them itself. */
const STANDARD_FILES = ["train.csv", "test.csv", "sample_submission.csv", "task.json", "description.md"];

interface Sample {
  header: string[];
  rows: string[][];
}

/** Describes a script's `input/` folder in a few thousand characters, however large the data is. */
export async function previewInput(
  input: string,
  scoring: Scoring,
  rows: { train: number; test: number },
): Promise<string> {
  const train = await readSample(join(input, "train.csv"), SAMPLE_ROWS);
  const test = await readSample(join(input, "test.csv"), 1);
  const inTest = new Set(test.header);
  const trainOnly = train.header.filter((name) => !inTest.has(name));
  const others = (await readdir(input)).filter((name) => !STANDARD_FILES.includes(name)).sort();
  const sampled = train.rows.length < rows.train ? `, judged by its first ${train.rows.length} rows` : "";
  return [
    `input/train.csv: ${rows.train} rows, ${train.header.length} columns${sampled}:`,
    describeColumns(train, scoring),
    `input/test.csv: ${rows.test} rows, the same columns without ${quoteNames(trainOnly)}`,
    "input/sample_submission.csv: the submission's format",
    "input/task.json: the metric, id column and targets",
    listWithin(await Promise.all(others.map((name) => describeEntry(input, name))), OTHER_FILES_CHARACTERS, "\n"),
  ]
    .join("\n")
    .trimEnd();
}

async function readSample(path: string, maxRows: number): Promise<Sample> {
  const parser = parse({ bom: true, skip_empty_lines: true, relax_column_count: true, relax_quotes: true });
  const records: string[][] = [];
  let characters = 0;
  for await (const record of createReadStream(path).compose(parser) as AsyncIterable<string[]>) {
    records.push(record);
    characters += record.join().length;
    if (records.length > maxRows || characters > SAMPLE_BYTES) break;
  }
  const [header = [], ...rows] = records;
  return { header, rows };
}

/** The targets come first, so that they are never among the columns that a wide table leaves out. */
function describeColumns({ header, rows }: Sample, { targets }: Scoring): string {
  const ordered = [...targets, ...header.filter((name) => !targets.includes(name))];
  const lines: string[] = [];
  let characters = 0;
  for (const name of ordered) {
    if (characters > TRAIN_CHARACTERS) break;
    const position = header.indexOf(name);
    const line = `- ${JSON.stringify(clip(name, 200))}: ${describeValues(rows.map((row) => row[position] ?? ""))}`;
    lines.push(line);
    characters += line.length;
  }
  if (lines.length < ordered.length) lines.push(`- also ${quoteNames(ordered.slice(lines.length))}`);
  return lines.join("\n");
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
  return `input/${name}: columns ${quoteNames((await readSample(path, 1)).header)}`;
}

function quoteNames(names: string[]): string {
  return listWithin(
    names.map((name) => JSON.stringify(name)),
    NAMES_CHARACTERS,
  );
}
