import { readFile } from "node:fs/promises";
import { sha256, sha256File } from "../../runtime/files.ts";
import type { DataFile } from "../readers/reader.ts";

const AT_ONCE = 16;
/** A smaller file is read whole, which is far quicker than a stream. */
const STREAMED_BYTES = 1_000_000;

/** The hash of each file's content. The file keeps it, so that none is read twice. */
export async function hashAll(files: DataFile[]): Promise<string[]> {
  const waiting = files.values();
  async function work(): Promise<void> {
    for (const file of waiting)
      file.sha256 ??= file.bytes < STREAMED_BYTES ? sha256(await readFile(file.path)) : await sha256File(file.path);
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return files.map((file) => file.sha256 as string);
}
