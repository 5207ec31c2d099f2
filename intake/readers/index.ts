import { firstBytes, firstLines, isBinary, isMostlyBinary } from "../delimited/text.ts";
import { extensionOf } from "../names.ts";
import { type ReadRules, readsSince } from "../options.ts";
import { isProse, isWestern, WESTERN_ENCODING } from "../texts/prose.ts";
import { arffReader } from "./arff.ts";
import { arrowReader } from "./arrow.ts";
import { conllReader } from "./conll.ts";
import { delimitedReader } from "./delimited.ts";
import { jsonReader } from "./json.ts";
import { labelledLinesReader } from "./labelled-lines.ts";
import { libsvmReader } from "./libsvm.ts";
import { numpyReader } from "./numpy.ts";
import { parquetReader } from "./parquet.ts";
import {
  type DataFile,
  type RawTable,
  type ReadContext,
  type Reader,
  readsArrays,
  type Skipped,
  START_BYTES,
} from "./reader.ts";
import { seriesReader } from "./series.ts";
import { sqliteReader } from "./sqlite.ts";
import { whyUnread, whyUnreadByStart } from "./unread.ts";
import { xlsReader, xlsxReader } from "./workbook.ts";

const FIRST_READERS: Reader[] = [parquetReader, xlsxReader, xlsReader, jsonReader];
/** A file is read by the first of these that accepts it, or else as delimited text. */
const READERS: Reader[] = [
  sqliteReader,
  numpyReader,
  arrowReader,
  ...FIRST_READERS,
  arffReader,
  libsvmReader,
  conllReader,
];

const BUILD_FILE =
  /(^|\/)(NAMESPACE|DESCRIPTION|Makefile|Dockerfile|Procfile|Pipfile|Gemfile)$|\.(c|cc|cpp|h|hpp|ino|java|kt|swift|dart|go|rs|rb|php|lua|jsx|tsx|vue|s?css|bat|gradle)$/;
const UNKNOWN = "It is not in a format that heldout reads. If it is a table, save it as Parquet or as CSV in UTF-8.";

function readersOf(rules: ReadRules): Reader[] {
  return rules.firstRules ? FIRST_READERS : readsSince(rules, 3) ? [...READERS, labelledLinesReader] : READERS;
}

/** Whether a file that is named like a text holds a format of its own, and so is no document. */
export function hasOwnFormat(name: string, start: Buffer, rules: ReadRules): boolean {
  const readers = readersOf(rules).filter((reader) => !FIRST_READERS.includes(reader));
  return whyUnreadByStart(start) !== undefined || readers.some((reader) => reader.accepts(extensionOf(name), start));
}

export async function readTables(file: DataFile, context: ReadContext): Promise<(RawTable | Skipped)[]> {
  const skip = (reason: string) => [{ file: file.name, reason }];
  if (file.bytes === 0) return skip("It is empty.");
  if (
    /-(wal|shm|journal)$/.test(file.name) &&
    context.files?.some(({ name }) => name === file.name.replace(/-\w+$/, ""))
  )
    return skip("It is part of the database beside it.");
  const [extension, start] = [extensionOf(file.name), await firstBytes(file.path, START_BYTES)];
  const foreign = whyUnreadByStart(start);
  if (foreign) return skip(foreign);
  if (extension === "ipynb" && readsSince(context.options, 3)) return skip("It is a notebook.");
  if (BUILD_FILE.test(file.name) && readsSince(context.options, 3)) return skip("It is part of a program.");
  if (!isBinary(start) && isProse(firstLines(start)) && (await isWestern(file, context))) {
    const tables = await readTables(file, { ...context, options: { ...context.options, encoding: WESTERN_ENCODING } });
    for (const table of tables)
      if ("notes" in table) table.notes.push(`Read it as ${WESTERN_ENCODING}, in place of UTF-8.`);
    return tables;
  }
  const readers = readsArrays(context) ? [seriesReader, ...readersOf(context.options)] : readersOf(context.options);
  const reader = readers.find((candidate) => candidate.accepts(extension, start, file.name));
  if (reader) return reader.read(file, context, start);
  const isText = context.options.encoding !== undefined || !isMostlyBinary(start);
  const mayBeTable = isText && delimitedReader.accepts(extension, start);
  const reason = whyUnread(extension, start, mayBeTable);
  return mayBeTable && !reason ? delimitedReader.read(file, context, start) : skip(reason ?? UNKNOWN);
}
