import { createReadStream, createWriteStream, writeFileSync } from "node:fs";
import { mkdir, open, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { HeldoutError, inputError, messageOf } from "../../runtime/errors.ts";
import { type Limits, pastLimit } from "../limits.ts";
import type { DataFile, Skipped } from "../readers/reader.ts";

/** What a dataset's archives have unpacked to so far. */
export interface Unpacked {
  bytes: number;
  files: number;
}

interface Job {
  path: string;
  into: string;
  signal?: AbortSignal;
  /** Counts what is about to be written, and throws if that is past a limit. */
  admit(bytes: number, files: number): void;
  skipLink(entry: string): void;
}

const FILE_TYPE_BITS = 0o170000;
const SYMBOLIC_LINK = 0o120000;

async function* zipEntries(path: string) {
  const { openPromise } = await import("yauzl");
  const zip = await openPromise(path);
  for await (const entry of zip.eachEntry()) if (!entry.fileName.endsWith("/")) yield { zip, entry };
}

/** The size that a zip file says it unpacks to. */
export async function zipSize(path: string): Promise<number> {
  let bytes = 0;
  for await (const { entry } of zipEntries(path)) bytes += entry.uncompressedSize;
  return bytes;
}

/** The files of a zip, in memory. */
export async function readZip(path: string, admit: (bytes: number) => void): Promise<Map<string, Buffer>> {
  for await (const { entry } of zipEntries(path)) admit(entry.uncompressedSize);
  const files = new Map<string, Buffer>();
  for await (const { zip, entry } of zipEntries(path))
    files.set(entry.fileName, await buffer(await zip.openReadStreamPromise(entry)));
  return files;
}

/** yauzl refuses names that lead out of the folder, and entries that are larger than they say. */
async function unzip({ path, into, signal, admit, skipLink }: Job): Promise<void> {
  for await (const { entry } of zipEntries(path)) admit(entry.uncompressedSize, 1);
  for await (const { zip, entry } of zipEntries(path)) {
    if (((entry.externalFileAttributes >>> 16) & FILE_TYPE_BITS) === SYMBOLIC_LINK) {
      skipLink(entry.fileName);
      continue;
    }
    const target = join(into, entry.fileName);
    await mkdir(dirname(target), { recursive: true });
    await pipeline(await zip.openReadStreamPromise(entry), createWriteStream(target), { signal });
  }
}

/** In strict mode, tar refuses names that lead out of the folder. */
async function untar({ path, into, signal, admit, skipLink }: Job): Promise<void> {
  const { extract } = await import("tar");
  await extract({
    file: path,
    cwd: into,
    strict: true,
    preserveOwner: false,
    maxDecompressionRatio: Number.POSITIVE_INFINITY,
    filter(name, { type, size }) {
      signal?.throwIfAborted();
      admit(size, 1);
      const isFile = type === "File" || type === "OldFile" || type === "ContiguousFile";
      if (!isFile && type !== "Directory") skipLink(name);
      return isFile;
    },
  });
}

async function gunzip({ path, into, signal, admit }: Job): Promise<void> {
  async function* admitted(chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) {
      admit(chunk.length, 0);
      yield chunk;
    }
  }
  const target = join(into, basename(path).replace(/\.gz$/i, ""));
  await pipeline(createReadStream(path), createGunzip({ chunkSize: 1 << 20 }), admitted, createWriteStream(target), {
    signal,
  });
}

async function bunzip({ path, into, signal, admit }: Job, target = join(into, basename(path).replace(/\.bz2$/i, ""))) {
  const { default: unbzip2 } = await import("unbzip2-stream");
  await using output = await open(target, "w");
  const failures: unknown[] = [];
  // The decoder works through all that it has been given without a pause, so only a throw from here can stop it.
  const decoder = unbzip2()
    .on("data", (block: Buffer) => {
      admit(block.length, 0);
      writeFileSync(output.fd, block);
    })
    .on("error", (error) => failures.push(error));
  for await (const chunk of createReadStream(path, { signal })) {
    decoder.write(chunk);
    if (failures.length > 0) break;
  }
  decoder.end();
  const [failure] = failures;
  if (failure instanceof HeldoutError || (failure instanceof Error && "syscall" in failure)) throw failure;
  if (failure) throw new Error("it is damaged or cut short.", { cause: failure });
}

async function bunzipAndUntar(job: Job): Promise<void> {
  const path = `${job.into}.tar`;
  try {
    await bunzip(job, path);
    // The tar file is removed, so only its content counts.
    job.admit(-(await stat(path)).size, 0);
    await untar({ ...job, path });
  } finally {
    await rm(path, { force: true });
  }
}

const FORMATS = [
  { suffix: /\.zip$/i, unpack: unzip },
  { suffix: /\.(tar|tar\.gz|tgz)$/i, unpack: untar },
  { suffix: /\.gz$/i, unpack: gunzip },
  { suffix: /\.(tar\.bz2|tbz2?)$/i, unpack: bunzipAndUntar },
  { suffix: /\.bz2$/i, unpack: bunzip },
];

/** An archive's name without its suffix, or nothing if the file is not an archive. */
export function unpackedName(name: string): string | undefined {
  const format = FORMATS.find(({ suffix }) => suffix.test(name));
  return format && name.replace(format.suffix, "");
}

/** Counts what a file is about to unpack to, and throws if that is past a limit. */
function allowance(archive: DataFile, limits: Limits, unpacked: Unpacked): Job["admit"] {
  const ceiling = unpacked.bytes + Math.max(limits.unpackedBytesUnchecked, limits.expansion * archive.bytes);
  return (bytes: number, files: number) => {
    unpacked.bytes += bytes;
    unpacked.files += files;
    if (unpacked.files > limits.files) throw pastLimit(`The content of ${archive.name}`, limits.files, "files");
    if (unpacked.bytes > limits.unpackedBytes)
      throw pastLimit(`The content of ${archive.name}`, limits.unpackedBytes, "bytes");
    if (unpacked.bytes > ceiling) {
      const message = `${archive.name} unpacks to more than ${limits.expansion} times its size.`;
      throw inputError("archive-expansion", message, "If you trust it, unpack it yourself and name the folder.");
    }
  };
}

/** The same for a file of arrays, which is read into memory whole. Throws at once if the file itself is too large. */
export function arrayAllowance(file: DataFile, limits: Limits): (bytes: number) => void {
  const unpackedBytes = Math.min(limits.unpackedBytes, limits.arrayBytes);
  if (file.bytes > limits.arrayBytes) throw pastLimit(file.name, limits.arrayBytes, "bytes");
  const admit = allowance(file, { ...limits, unpackedBytes }, { bytes: 0, files: 0 });
  return (bytes) => admit(bytes, 0);
}

/** Unpacks the plain files of an archive into a folder, and lists what it left out. */
export async function unpack(
  archive: DataFile,
  into: string,
  { limits, unpacked, signal }: { limits: Limits; unpacked: Unpacked; signal?: AbortSignal },
): Promise<Skipped[]> {
  const skipped: Skipped[] = [];
  const admit = allowance(archive, limits, unpacked);
  const skipLink = (entry: string) =>
    skipped.push({ file: `${archive.name}#${entry}`, reason: "Links in archives are not followed." });
  await mkdir(into, { recursive: true });
  try {
    await FORMATS.find(({ suffix }) => suffix.test(archive.name))?.unpack({
      path: archive.path,
      into,
      signal,
      admit,
      skipLink,
    });
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof HeldoutError) throw error;
    const remedy = "Download it again, or unpack it yourself and name the folder.";
    throw inputError("unreadable-archive", `Cannot unpack ${archive.name}: ${messageOf(error)}`, remedy, error);
  }
  return skipped;
}
