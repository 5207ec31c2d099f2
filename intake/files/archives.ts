import { createReadStream, createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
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

const FORMATS = [
  { suffix: /\.zip$/i, unpack: unzip },
  { suffix: /\.(tar|tar\.gz|tgz)$/i, unpack: untar },
  { suffix: /\.gz$/i, unpack: gunzip },
];

/** An archive's name without its suffix, or nothing if the file is not an archive. */
export function unpackedName(name: string): string | undefined {
  const format = FORMATS.find(({ suffix }) => suffix.test(name));
  return format && name.replace(format.suffix, "");
}

/** Unpacks the plain files of an archive into a folder, and lists what it left out. */
export async function unpack(
  archive: DataFile,
  into: string,
  { limits, unpacked, signal }: { limits: Limits; unpacked: Unpacked; signal?: AbortSignal },
): Promise<Skipped[]> {
  const skipped: Skipped[] = [];
  const ceiling = unpacked.bytes + Math.max(limits.unpackedBytesUnchecked, limits.expansion * archive.bytes);
  const admit = (bytes: number, files: number) => {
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
