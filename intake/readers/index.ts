import { firstBytes } from "../delimited/text.ts";
import { extensionOf } from "../names.ts";
import { delimitedReader } from "./delimited.ts";
import { jsonReader } from "./json.ts";
import { parquetReader } from "./parquet.ts";
import type { DataFile, RawTable, ReadContext, Reader, Skipped } from "./reader.ts";
import { xlsReader, xlsxReader } from "./workbook.ts";

/** A file is read by the first of these that accepts it. */
const READERS: Reader[] = [parquetReader, xlsxReader, xlsReader, jsonReader, delimitedReader];

export async function readTables(file: DataFile, context: ReadContext): Promise<(RawTable | Skipped)[]> {
  if (file.bytes === 0) return [{ file: file.name, reason: "It is empty." }];
  const start = await firstBytes(file.path, 4096);
  const reader = READERS.find((candidate) => candidate.accepts(extensionOf(file.name), start));
  return reader?.read(file, context) ?? [{ file: file.name, reason: "It is not in a format that heldout reads." }];
}
