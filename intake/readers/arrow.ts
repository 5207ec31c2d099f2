import { readFile } from "node:fs/promises";
import { zstdCompressSync, zstdDecompressSync } from "node:zlib";
import type { Table } from "@uwdata/flechette";
import { arrayAllowance } from "../files/archives.ts";
import { quoted } from "../wording.ts";
import { classesIn } from "./hub-classes.ts";
import type { DataFile, RawTable, ReadContext, Reader, Skipped } from "./reader.ts";
import { localTimeSql } from "./time-zones.ts";
import { stageColumns, unreadableAs } from "./values.ts";

async function decode(file: DataFile, { limits }: ReadContext): Promise<Table> {
  const [{ CompressionType, setCompressionCodec, tableFromIPC }, { default: lz4 }] = await Promise.all([
    import("@uwdata/flechette"),
    import("lz4js"),
  ]);
  const admit = arrayAllowance(file, limits);
  const content = await readFile(file.path);
  const checked =
    (decompress: (bytes: Uint8Array, size: number) => Uint8Array) => (bytes: Uint8Array, size: number) => {
      admit(size);
      const plain = decompress(bytes, size);
      if (plain.length !== size) throw new Error("a compressed block is damaged.");
      // Typed arrays need an aligned start, which one of Node's pooled buffers may not have.
      return plain.byteOffset % 8 === 0 ? plain : new Uint8Array(plain);
    };
  setCompressionCodec(CompressionType.LZ4_FRAME, { encode: lz4.compress, decode: checked(lz4.decompress) });
  setCompressionCodec(CompressionType.ZSTD, {
    encode: zstdCompressSync,
    decode: checked((bytes, size) => zstdDecompressSync(bytes, { maxOutputLength: Math.max(1, size) })),
  });
  return tableFromIPC(content, { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true });
}

async function readArrow(file: DataFile, context: ReadContext): Promise<(RawTable | Skipped)[]> {
  const { database } = context.staging;
  const [arrow, { columnsOf }] = await Promise.all([decode(file, context), import("./arrow-values.ts")]);
  if (arrow.numCols === 0) throw new Error("it has no columns.");
  const columns = columnsOf(arrow);
  const table = await stageColumns({ file: file.name }, columns, arrow.numRows, context);
  if ("reason" in table) return [table];
  for (const { name, zone, isDuration } of columns) {
    if (isDuration) table.notes.push(`Read the durations in ${quoted(name)} as seconds.`);
    if (!zone) continue;
    const cell = `c${table.names?.indexOf(name)}`;
    await database.run(
      `UPDATE ${table.table} SET ${cell} = ${await localTimeSql(database, `${cell}::TIMESTAMP`, zone)}`,
    );
  }
  return [{ ...table, classes: classesIn(arrow.schema.metadata?.get("huggingface")) }];
}

/** Arrow's file format, which is also Feather's, and its stream format, which Hugging Face saves. */
export const arrowReader: Reader = {
  accepts: (extension, start) =>
    start.toString("latin1", 0, 6) === "ARROW1" ||
    /^(arrows?|feather|ipc)$/.test(extension) ||
    /^ffffffff.{4}0000(10|14|04)000000/.test(start.toString("hex", 0, 12)),
  read: (file, context) => readArrow(file, context).catch(unreadableAs("Arrow", file.name)),
};
