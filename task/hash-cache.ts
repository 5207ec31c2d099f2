// Large files and folders are read once. Their hashes are kept in heldout's home, under what the file system says of them.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { listFiles, readJson, writeJson } from "../runtime/files.ts";
import { homeFolder } from "../runtime/python/environment.ts";

/** Less than this is read in a few milliseconds. Opening a file costs as much as reading `BYTES_PER_FILE`. */
const LARGE_BYTES = 4 << 20;
const BYTES_PER_FILE = 32 << 10;
/** File systems keep times this coarsely, so a file that is younger could change again and keep its time. */
const SETTLED_MS = 2000;
const BOOT_ID = "/proc/sys/kernel/random/boot_id";

const rememberedSchema = z.object({ format: z.literal(1), sha256: z.string() });

/**
 * Runs `hash`, unless it has been run on these same files with the same sizes and times. A copy is another file, so it is
 * read. So is everything after a restart, since a power cut can zero a file and leave its size and times.
 */
export async function rememberedHash(path: string, hash: () => Promise<string>): Promise<string> {
  const names = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? await listFiles(path) : [""];
  const states = createHash("sha256").update(existsSync(BOOT_ID) ? readFileSync(BOOT_ID) : "");
  let bytes = 0;
  for (const name of names) {
    const file = statSync(join(path, name), { throwIfNoEntry: false, bigint: true });
    if (!file || Math.abs(Date.now() - Number(file.mtimeMs)) < SETTLED_MS) return hash();
    // The change time is left out: it moves whenever a script is given the file, by a hard link.
    states.update(JSON.stringify([name, [file.dev, file.ino, file.birthtimeNs, file.size, file.mtimeNs].join()]));
    bytes += Number(file.size) + BYTES_PER_FILE;
  }
  if (bytes < LARGE_BYTES) return hash();

  const record = join(homeFolder(process.env), "hashes", `${states.digest("hex")}.json`);
  const remembered = await readJson(record, rememberedSchema).catch(() => undefined);
  if (remembered) return remembered.sha256;
  const found = await hash();
  // A home that cannot be written only costs time.
  await writeJson(record, { format: 1, sha256: found }).catch(() => {});
  return found;
}
