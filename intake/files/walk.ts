import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { inputError, messageOf } from "../../runtime/errors.ts";
import { type Limits, pastLimit } from "../limits.ts";
import type { DataFile, Skipped } from "../readers/reader.ts";

export interface Listing {
  files: DataFile[];
  skipped: Skipped[];
}

/** What systems and tools leave in a folder. Nobody takes it for data, so it is not even listed as skipped. */
const CLUTTER = /^(\..*|~\$.*|__MACOSX|__pycache__|node_modules|Thumbs\.db|desktop\.ini)$/;
const OWN_OUTPUT = /^(run|task)\.json$/;

/** Orders `part-2` before `part-10`, the same way in every locale. */
function sortKey(name: string): string {
  return `${name.replace(/\d+/g, (digits) => digits.padStart(20, "0"))}\0${name}`;
}

/** Lists a folder's files, stopping as soon as they pass a limit. `workFolder` is left out if it lies inside. */
export async function walk(root: string, limits: Limits, workFolder?: string): Promise<Listing> {
  const listing: Listing = { files: [], skipped: [] };
  let bytes = 0;
  async function visit(prefix: string): Promise<void> {
    const entries = await readdir(join(root, prefix), { withFileTypes: true }).catch((error: unknown) => {
      throw inputError(
        "unreadable-file",
        `Cannot list ${join(root, prefix)}: ${messageOf(error)}`,
        "Check its permissions.",
        error,
      );
    });
    if (prefix !== "" && entries.some((entry) => OWN_OUTPUT.test(entry.name))) {
      listing.skipped.push({ file: prefix, reason: "It holds heldout's own output." });
      return;
    }
    if (listing.files.length + entries.length > limits.files) throw pastLimit(root, limits.files, "files");
    const kept = entries
      .filter((entry) => !CLUTTER.test(entry.name))
      .map((entry) => ({
        entry,
        key: sortKey(entry.name),
        name: prefix + entry.name,
        path: join(root, prefix, entry.name),
      }))
      .sort((a, b) => (a.key < b.key ? -1 : 1));
    const details = await Promise.all(kept.map(({ path }) => stat(path).catch(() => undefined)));
    for (const [index, { entry, name, path }] of kept.entries()) {
      const detail = details[index];
      if (path === workFolder) continue;
      if (entry.isDirectory()) await visit(`${name}/`);
      else if (detail?.isFile()) {
        listing.files.push({ name, path, bytes: detail.size });
        bytes += detail.size;
        if (bytes > limits.datasetBytes) throw pastLimit(root, limits.datasetBytes, "bytes");
      } else listing.skipped.push({ file: name, reason: "It is a link to a folder, a broken link or a special file." });
    }
  }
  await visit("");
  return listing;
}
