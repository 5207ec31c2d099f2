import { mean } from "../../runtime/statistics.ts";
import { judgeHeader } from "../delimited/header.ts";
import { isSplitWord } from "../names.ts";
import { type ReadRules, readsSince } from "../options.ts";
import { wordCount } from "../word-count.ts";

const LEAST_EXAMPLES = 50;
const EXAMPLES = /^(patterns|examples|utterances|samples)$/;

/** The rows that a JSON document holds, under the key where they were found. */
interface JsonTable {
  key?: string;
  records: object[];
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isScalar(value: unknown): boolean {
  return typeof value !== "object" || value === null;
}

function named(names: unknown[], rows: unknown[][]): object[] {
  return rows.map((row) =>
    Object.fromEntries(row.map((cell, index) => [String(names[index] ?? `column${index + 1}`), cell])),
  );
}

function fromArray(items: unknown[]): object[] | undefined {
  if (items.length === 0) return undefined;
  if (items.every(isRecord)) return items;
  if (!items.every((item) => Array.isArray(item))) return undefined;
  const [first = [], ...below] = items.slice(0, 100).map((row) => row.map(String));
  return /^(yes|likely)$/.test(judgeHeader(first, below)) ? named(first, items.slice(1)) : named([], items);
}

/** `{"a": [1, 2], "b": [3, 4]}`, or as pandas writes it, `{"a": {"0": 1, "1": 2}, ...}`. */
function fromColumns(document: Record<string, unknown>): object[] | undefined {
  const values = Object.values(document);
  const columns = values.filter((column): column is Record<string, unknown> => !isScalar(column));
  const index = Object.keys(columns[0] ?? {});
  const fits = (column: object) => Object.keys(column).length === index.length && !Object.values(column).some(isRecord);
  if (columns.length < 2 || columns.length < values.length || index.length < 2) return undefined;
  if (!index.every((key) => /^\d+$/.test(key)) || !columns.every(fits)) return undefined;
  return named(
    Object.keys(document),
    index.map((key) => columns.map((column) => column[key])),
  );
}

/** `{"id1": {"a": 1}, "id2": {"a": 2}}`. */
function fromKeyedRecords(document: Record<string, unknown>): object[] | undefined {
  const values = Object.values(document);
  if (values.length < 3 || !values.every(isRecord)) return undefined;
  const [field] = Object.keys(values[0] ?? {});
  if (field === undefined || !values.every((record) => field in record)) return undefined;
  const keyName = values.some((record) => "key" in record) ? "#key" : "key";
  return Object.keys(document).map((key, index) => ({ [keyName]: key, ...values[index] }));
}

const isTexts = (value: unknown): value is string[] =>
  Array.isArray(value) && value.length > 1 && value.every((item) => typeof item === "string");
const areSentences = (texts: string[]) => texts.length >= LEAST_EXAMPLES && mean(texts.map(wordCount)) >= 2.5;

/** `{"joy": ["so glad", ...], ...}`, `{"7.jpg": "cat", ...}`, or a chatbot's `[{"tag": "joy", "patterns": [...]}, ...]`. */
function fromExamples(document: unknown): object[] | undefined {
  if (Array.isArray(document) && document.every(isRecord)) {
    const key = Object.keys(document[0] ?? {}).find((name) => EXAMPLES.test(name));
    if (key === undefined || !document.every((record) => Array.isArray(record[key]))) return undefined;
    const rows = document.flatMap((record) => {
      const facts = Object.fromEntries(Object.entries(record).filter(([, value]) => isScalar(value)));
      return (record[key] as unknown[]).map((text) => ({ ...facts, [key]: text }));
    });
    const texts = rows.map((row) => row[key]);
    return isTexts(texts) && areSentences(texts) ? rows : undefined;
  }
  const entries = isRecord(document) ? Object.entries(document) : [];
  if (entries.length >= LEAST_EXAMPLES && entries.every(([name, label]) => /\.\w{3,4}$/.test(name) && isScalar(label)))
    return entries.map(([file, label]) => ({ file, label }));
  const lists = entries.map(([, texts]) => texts);
  // Lists of one length are columns.
  if (!lists.every(isTexts) || new Set(lists.map(({ length }) => length)).size < 2) return undefined;
  const rows = entries.flatMap(([label], at) => (lists[at] ?? []).map((text) => ({ text, label })));
  return areSentences(lists.flat()) && !entries.some(([name]) => isSplitWord(name)) ? rows : undefined;
}

/** Finds the tables in a parsed document, in each of the layouts that exporters use. */
export function tablesIn(document: unknown, rules: ReadRules, key?: string): JsonTable[] {
  const examples = readsSince(rules, 3) ? fromExamples(document) : undefined;
  if (examples) return [{ key, records: examples }];
  if (Array.isArray(document)) {
    const records = fromArray(document);
    return records ? [{ key, records }] : [];
  }
  if (!isRecord(document)) return [];
  const { columns, data } = document;
  if (
    Array.isArray(columns) &&
    columns.every(isScalar) &&
    Array.isArray(data) &&
    data.every((row) => Array.isArray(row))
  ) {
    return [{ key, records: named(columns, data) }];
  }
  const areSplits = readsSince(rules, 3) && Object.keys(document).every(isSplitWord);
  const records = areSplits ? undefined : (fromColumns(document) ?? fromKeyedRecords(document));
  if (records) return [{ key, records }];
  return Object.entries(document)
    .filter(([name]) => name !== "schema")
    .flatMap(([name, value]) => tablesIn(value, rules, key === undefined ? name : `${key}.${name}`));
}
