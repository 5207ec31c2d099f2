import {
  closeSync,
  createReadStream,
  createWriteStream,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, isAbsolute, join, normalize } from "node:path";
import { pipeline } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { fullDiskError, type HeldoutError, sharedFaultError } from "../errors.ts";
import type { Entry } from "./layout.ts";
import type { Limits } from "./types.ts";

// A job's outputs come back through an open file, so none of them reaches `outFolder` unchecked.
export const REQUEST_FILE = "request";
export const REPLY_FILE = "reply";
const POSITION_BYTES = 8;
/**
 * Written instead of the report's position when the host's disk is full. Those bytes were allocated beforehand, so this
 * write cannot fail.
 */
const NO_ROOM = 1;
/** A small output is copied in one step, since a stream costs more than it does. Other work gets a turn after a few. */
const QUICK = { files: 8, bytesEach: 1 << 20 };

/** Mirrors `Request` in guest/request.py. */
export interface Request {
  code: string;
  files: Record<string, string>;
  outputs: string[];
  limits: Limits;
  layout: Entry[];
  /** The layout stands in for /proc. */
  bareProc: boolean;
  /** The working folder, then the temporary one, then any other that counts against the disk limit. */
  scratch: string[];
  /** Empty where a script may run on any. */
  cores: number[];
  /** The UUID of its device. */
  gpu: string | null;
  /** Starts the script in a sandbox of its own. Once it has ended, its working folder is renamed `afterwards`. */
  launcher?: { command: string[]; afterwards: string };
}

export function isInnerPath(name: string): boolean {
  return !isAbsolute(name) && !name.includes("\0") && ![".", ".."].includes(normalize(name).split("/")[0] ?? ".");
}

const innerPath = z.string().refine(isInnerPath);
const reportSchema = z.object({
  outcome: z.enum([
    "finished",
    "exception",
    "timeout",
    "out-of-memory",
    "out-of-gpu-memory",
    "out-of-disk",
    "too-many-processes",
    "killed",
  ]),
  output: z.string(),
  seconds: z.number(),
  gpuSeconds: z.number().optional(),
  collected: z.array(z.string()),
  refused: z.array(z.object({ name: z.string(), reason: z.string() })),
  folders: z.array(innerPath),
  files: z.array(z.object({ name: innerPath, bytes: z.int() })),
});
const replySchema = z.union([z.object({ fault: z.string() }), reportSchema]);

export type Report = Omit<z.infer<typeof reportSchema>, "files" | "folders">;

export function sandboxFault(detail: string): HeldoutError {
  return sharedFaultError(
    "sandbox-failed",
    `Python could not be set up for a script: ${detail}`,
    "Run `heldout doctor`.",
  );
}

export function writeRequest(folder: string, request: Request): void {
  writeFileSync(join(folder, REQUEST_FILE), JSON.stringify(request));
  writeFileSync(join(folder, REPLY_FILE), new Uint8Array(POSITION_BYTES));
}

/** Unpacks the job's files into `outFolder`. Undefined if its supervisor died before finishing the reply. */
export async function readReply(folder: string, outFolder: string): Promise<Report | undefined> {
  const path = join(folder, REPLY_FILE);
  const file = openSync(path, "r");
  using _file = { [Symbol.dispose]: () => closeSync(file) };
  const reply = readTrailer(file);
  if (reply === undefined) return undefined;
  if ("fault" in reply) throw sandboxFault(reply.fault);
  const { files, folders, ...report } = reply;
  for (const name of folders) await mkdir(join(outFolder, name), { recursive: true });
  let start = POSITION_BYTES;
  for (const [place, { name, bytes }] of files.entries()) {
    const target = join(outFolder, name);
    mkdirSync(dirname(target), { recursive: true });
    if (place > 0 && place % QUICK.files === 0) await setImmediate();
    if (bytes <= QUICK.bytesEach) writeFileSync(target, bytesAt(file, start, bytes));
    else await pipeline(createReadStream(path, { start, end: start + bytes - 1 }), createWriteStream(target));
    start += bytes;
  }
  return report;
}

/** A reply is the report's position, the files' bytes end to end, and the report. The position is filled in last. */
function readTrailer(file: number): z.infer<typeof replySchema> | undefined {
  const position = Number(bytesAt(file, 0, POSITION_BYTES).readBigUInt64BE());
  if (position === 0) return undefined;
  if (position === NO_ROOM) throw fullDiskError("the temporary folder has no room for what a script writes.");
  return replySchema.parse(JSON.parse(bytesAt(file, position, fstatSync(file).size - position).toString()));
}

function bytesAt(file: number, position: number, length: number): Buffer {
  const buffer = Buffer.alloc(length);
  readSync(file, buffer, { position });
  return buffer;
}
