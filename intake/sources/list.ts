import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import { openText, readText } from "../delimited/text.ts";
import { sourceFor } from "./index.ts";

/** A `#` within a line starts a comment only if it stands alone, since paths and URLs may hold one. */
const COMMENT = /^\s*#.*|\s#(\s.*)?$/;

/** The datasets in a file, one a line. Paths are relative to the file. */
export async function readList(file: string): Promise<string[]> {
  const text = await readText(await openText(file, file));
  const datasets = text
    .split(/\r\n?|\n/)
    .map((line) => /^\s*"(.+)"\s*(#.*)?$/.exec(line)?.[1] ?? line.replace(COMMENT, "").trim())
    .filter(Boolean)
    .map((line) => (sourceFor(line) ? line : resolve(dirname(file), line.replace(/^~(?=\/)/, homedir))));
  if (datasets.length > 0) return datasets;
  throw inputError("no-dataset", `${file} lists no dataset.`, "Write one path or address on each line.");
}
