import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Dataset } from "../types.ts";

const MAX_BYTES = 4000;
const MAX_FILES = 10;

/** The short text files beside a dataset's tables, such as a list that names the labels' codes. */
export async function sideTexts({ skipped, root }: Dataset): Promise<{ file: string; lines: string[] }[]> {
  const texts = [];
  const lists = skipped.filter(({ file }) => /(^|\/)[^./][^/]*\.txt$/i.test(file) && !/requirements/i.test(file));
  for (const { file } of lists.slice(0, MAX_FILES)) {
    const path = join(root, file);
    const entry = await lstat(path).catch(() => undefined);
    if (!entry?.isFile() || entry.size > MAX_BYTES) continue;
    texts.push({ file, lines: (await readFile(path, "utf8")).trim().split(/\s*\n\s*/) });
  }
  return texts;
}
