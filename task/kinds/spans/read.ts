// Labelled spans as offsets into a text, in the forms that spaCy, Prodigy, doccano, Label Studio and Hugging Face use.

import type { AnnotationContext, AnnotationReader, Converted } from "../../../intake/annotations/reader.ts";
import { isRecord } from "../../../intake/readers/json-shapes.ts";
import type { Column, Table } from "../../../intake/types.ts";
import { quoted } from "../../../intake/wording.ts";
import { withoutSpaces } from "../records.ts";
import {
  columnNamed,
  documentColumn,
  isNested,
  type MadeRow,
  numberIn,
  parseNest,
  plainName,
  replaceTable,
  rowsOf,
  type SourceRow,
} from "../table-rows.ts";
import { COUNTINGS, type Counting, fits, inCodePoints, type PublishedSpan } from "./offsets.ts";

const SPANS = /(^| )(spans?|entities|ents|labels?|annotations?|mentions|ner)$/;
const TEXT = [/^(text|content|sentence|document|context|body)$/, /(^| )text$/];
const KEYS = {
  start: /^(char )?(start|begin)( (offset|char|pos|idx|index))?$/,
  end: /^(char )?(end|stop)( (offset|char|pos|idx|index))?$/,
  label: /^(labels?|type|tag|category|entity( (type|group))?)$/,
  text: /^(text|word|mention|surface|name)$/,
};
const ROWS_TRIED = 2000;
/** Offsets that fit the text less often than this are of something else, such as tokens or seconds. */
const LEAST_FITTING = 0.7;

/** `[start, end, label]`, or a record with such keys. Offsets are NaN if it is neither. */
function spanOf(item: unknown): PublishedSpan {
  const field = (pattern: RegExp) =>
    Object.entries(isRecord(item) ? item : {}).find(([key]) => pattern.test(plainName(key)))?.[1];
  const [start, end, label, text] = Array.isArray(item) ? item : Object.values(KEYS).map(field);
  const [from, to] = start === undefined ? [field(/^(span|offsets?|position)$/)].flat() : [start, end];
  return {
    start: numberIn(from),
    end: numberIn(to),
    label: withoutSpaces(String([label].flat()[0] ?? "")) || "span",
    text: typeof text === "string" && !Array.isArray(item) ? text : undefined,
  };
}

/** The columns that may hold spans: one of nests, or lists in step such as `entities.start` and `entities.end`. */
function sourcesIn({ columns }: Table): { name: string; read: Column[]; itemsOf(row: SourceRow): unknown }[] {
  const nests = columns.filter(
    (column) => column.type === "text" && isNested(column) && SPANS.test(plainName(column.name)),
  );
  const members = columns.filter(({ type, name }) => type === "list" && name.includes("."));
  const objects = [...Map.groupBy(members, ({ name }) => name.replace(/\.[^.]*$/, ""))];
  return [
    ...nests.map((column) => ({
      name: column.name,
      read: [column],
      itemsOf: ({ cells }: SourceRow) => parseNest(cells[column.name]),
    })),
    ...objects
      .filter(([name]) => SPANS.test(plainName(name)))
      .map(([name, read]) => ({
        name,
        read,
        itemsOf({ cells }: SourceRow) {
          const lists = read.map((column) => [column.name.slice(name.length + 1), cells[column.name]] as const);
          if (!lists.every((pair): pair is [string, unknown[]] => Array.isArray(pair[1]))) return null;
          return lists[0]?.[1].map((_, at) => Object.fromEntries(lists.map(([key, values]) => [key, values[at]])));
        },
      })),
  ];
}

/** The counting under which most spans fit, if enough do. */
function countingOf(sample: { characters: string[]; spans: PublishedSpan[] }[]): Counting | undefined {
  const total = sample.reduce((count, { spans }) => count + spans.length, 0);
  const misfits = COUNTINGS.map(
    (counting) =>
      sample.flatMap(({ characters, spans }) =>
        inCodePoints(characters, spans, counting).filter((span) => !span || !fits(characters, span)),
      ).length,
  );
  const fewest = Math.min(...misfits);
  return total > 0 && fewest <= (1 - LEAST_FITTING) * total ? COUNTINGS[misfits.indexOf(fewest)] : undefined;
}

async function convert(table: Table, context: AnnotationContext): Promise<Converted[]> {
  const input = columnNamed(
    table.columns.filter((column) => column.type === "text" && !isNested(column)),
    ...TEXT,
  );
  if (!input || table.columns.some(({ annotates }) => annotates)) return [];
  // Prodigy keeps the examples that its annotator rejected or skipped.
  const verdict = table.columns.find(
    ({ name, top }) => name === "answer" && top.some(({ value }) => value === "accept"),
  );
  for (const { name, read: own, itemsOf } of sourcesIn(table)) {
    const read = [...own, ...(verdict ? [verdict] : [])];
    async function* texts(limit?: number) {
      for await (const row of rowsOf(table, [input as Column, ...read], context, limit)) {
        const items = itemsOf(row);
        // Prodigy also leaves the key out where an accepted text has no spans.
        const isLabelled = verdict ? row.cells.answer === "accept" : items !== null;
        const spans = items === null ? [] : Array.isArray(items) ? items.map(spanOf) : [spanOf(undefined)];
        yield { row: row.row, characters: [...String(row.cells[input?.name ?? ""] ?? "")], spans, isLabelled };
      }
    }
    const sample = (await Array.fromAsync(texts(ROWS_TRIED))).filter(({ spans }) => spans.length > 0);
    const counting = countingOf(sample);
    if (!counting) {
      if (sample.some(({ spans }) => spans.some(({ start, end }) => start < end)))
        table.notes.push(
          `Did not read ${quoted(name)} as spans, since its offsets do not fit the words of ${quoted(input.name)}.`,
        );
      continue;
    }
    async function* rows(): AsyncIterable<MadeRow> {
      for await (const { row, characters, spans, isLabelled } of texts()) {
        const placed = isLabelled ? inCodePoints(characters, spans, counting as Counting) : [];
        const sound = placed.filter((span, at): span is PublishedSpan => {
          if (span && span.start < span.end && (span.text === undefined || fits(characters, span))) return true;
          const { start, end } = spans[at] as PublishedSpan;
          context.report(
            !span && start < end ? "out-of-bounds" : "malformed",
            `row ${row + 1} of ${table.name}`,
            "left out",
          );
          return false;
        });
        const pieces = sound
          .sort((a, b) => a.start - b.start || a.end - b.end)
          .map(({ label, start, end }) => `${label} ${start} ${end}`);
        yield [row, isLabelled && (sound.length > 0 || spans.length === 0) ? [...new Set(pieces)].join(" ") : null];
      }
    }
    // A tool's own columns, such as `_task_hash`, may be worked out from the spans.
    const kept = table.columns.filter(
      (column) => !read.includes(column) && !isNested(column) && !/^_(?!id$)/.test(column.name),
    );
    const made = await replaceTable(table, context, { kept, read, made: [name] }, rows());
    const note = `Read ${quoted(name)} as spans of ${quoted(input.name)}, whose offsets were in ${counting.name}.`;
    return [
      {
        column: made.names[0] as string,
        input: input.name,
        group: documentColumn(kept)?.name,
        notes: [note, ...made.notes],
      },
    ];
  }
  return [];
}

export const reader: AnnotationReader = { convert };
