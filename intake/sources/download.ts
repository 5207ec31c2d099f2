import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { mapUntilFailure } from "../../runtime/abort.ts";
import { inputError } from "../../runtime/errors.ts";
import { whole } from "../../runtime/figures.ts";
import { firstBytes } from "../delimited/text.ts";
import type { DownloadEvent } from "../events.ts";
import { LIMITS, pastLimit } from "../limits.ts";
import { quoted } from "../wording.ts";
import { isWebPage, webPageError } from "./failures.ts";
import type { DownloadPlan, Http, RemoteFile } from "./source.ts";

const FILES_AT_ONCE = 6;
const PROGRESS_MS = 200;

interface Settings {
  /** What events and errors call it. */
  dataset: string;
  host: string;
  maxDownloadBytes?: number;
  onEvent?: (event: DownloadEvent) => void;
}

/** Counts a dataset's bytes against the cap. */
interface Meter {
  /** Refuses a file by the size that its server announces. */
  expect(bytes: number): void;
  add(bytes: number): void;
}

function checkSize(bytes: number, { dataset, maxDownloadBytes = Number.POSITIVE_INFINITY }: Settings): void {
  if (bytes > LIMITS.datasetBytes) throw pastLimit(dataset, LIMITS.datasetBytes, "bytes");
  if (bytes <= maxDownloadBytes) return;
  const message = `${dataset} has at least ${whole(bytes)} bytes, and --max-download allows ${whole(maxDownloadBytes)}.`;
  throw inputError("download-too-large", message, "Raise --max-download, or name a smaller part of the dataset.");
}

function meterFor(plan: DownloadPlan, settings: Settings): Meter {
  const { dataset, onEvent } = settings;
  let [bytes, told, totalBytes] = [0, 0, plan.bytes ?? null];
  return {
    expect(size) {
      if (plan.files.length === 1) totalBytes = size;
      checkSize(size, settings);
    },
    add(size) {
      bytes += size;
      checkSize(bytes, settings);
      if (bytes !== totalBytes && performance.now() - told < PROGRESS_MS) return;
      told = performance.now();
      onEvent?.({ type: "download-progress", dataset, bytes, totalBytes });
    },
  };
}

function checkName(name: string, { dataset }: Settings): string {
  if (name.split("/").every((part) => !/^\.{0,2}$|[\\\0]/.test(part))) return name;
  const message = `${dataset} has a file called ${quoted(name)}, which could lead out of its folder.`;
  throw inputError("unsafe-file-name", message, "Do not trust this source.");
}

/** What is wrong with a body that has ended, by all that the listing and the headers say of it. */
function flawIn(file: RemoteFile, headers: Headers, bytes: number, hash: Buffer): string | undefined {
  const isAsStored = (headers.get("content-encoding") ?? "identity") === "identity";
  const size = file.bytes ?? Number((isAsStored && headers.get("content-length")) || bytes);
  if (bytes !== size) return `a file came with ${bytes} of its ${size} bytes`;
  const md5 = isAsStored ? /md5=([^,\s]+)/.exec(headers.get("x-goog-hash") ?? "")?.[1] : undefined;
  const isIntact = file.sha256 ? file.sha256 === hash.toString("hex") : !md5 || md5 === hash.toString("base64");
  return isIntact ? undefined : "a file does not match its checksum";
}

async function refusePageOrPointer(path: string, host: string): Promise<void> {
  const start = new TextDecoder().decode(await firstBytes(path, 2048));
  if (isWebPage(start)) throw webPageError(host);
  if (!start.startsWith("version https://git-lfs.github.com/spec/")) return;
  const remedy = "Use the link that the site's Download button gives.";
  throw inputError("lfs-pointer", `${host} sent a Git LFS pointer in place of the file.`, remedy);
}

/** Writes a reply's body to `path`, and throws unless that is the whole file. */
async function receive(reply: Response, file: RemoteFile, path: string, meter: Meter): Promise<void> {
  const hash = createHash(file.sha256 ? "sha256" : "md5");
  let bytes = 0;
  async function* counted() {
    for await (const chunk of reply.body ?? []) {
      bytes += chunk.length;
      meter.add(chunk.length);
      hash.update(chunk);
      yield chunk;
    }
  }
  try {
    if (reply.headers.has("content-length")) meter.expect(Number(reply.headers.get("content-length")));
    await pipeline(counted, createWriteStream(path, { flush: true }));
    // A file of the listed size is what the dataset holds, even if that is a web page.
    if (bytes !== file.bytes) await refusePageOrPointer(path, new URL(reply.url).host);
    const flaw = flawIn(file, reply.headers, bytes, hash.digest());
    if (flaw) throw new Error(flaw);
  } catch (error) {
    meter.add(-bytes);
    throw error;
  }
}

/**
 * Downloads the files that `folder` lacks, and returns the names of all. A file lies in `scratch` until it is known
 * to be whole, so one that is in `folder` need never be doubted.
 */
export async function downloadFiles(
  plan: DownloadPlan,
  http: Http,
  { folder, scratch }: { folder: string; scratch: string },
  settings: Settings,
): Promise<string[]> {
  const { dataset, host, onEvent } = settings;
  checkSize(plan.bytes ?? 0, settings);
  for (const { name } of plan.files) if (typeof name === "string") checkName(name, settings);
  onEvent?.({ type: "download-started", dataset, host, files: plan.files.length, totalBytes: plan.bytes ?? null });
  const meter = meterFor(plan, settings);

  async function download(file: RemoteFile): Promise<string> {
    if (typeof file.name === "string" && existsSync(join(folder, file.name))) {
      meter.add((await stat(join(folder, file.name))).size);
      return file.name;
    }
    return http.send(file.request, async (reply) => {
      const name = typeof file.name === "string" ? file.name : checkName(file.name(reply), settings);
      const partial = join(scratch, randomUUID());
      try {
        await receive(reply, file, partial, meter);
        await mkdir(dirname(join(folder, name)), { recursive: true });
        await rename(partial, join(folder, name));
        return name;
      } finally {
        await rm(partial, { force: true });
      }
    });
  }

  return mapUntilFailure(plan.files, FILES_AT_ONCE, download);
}
