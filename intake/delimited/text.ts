import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { inputError, messageOf } from "../../runtime/errors.ts";

/** A text file, and the name by which messages call it. */
export interface TextFile {
  path: string;
  name: string;
  encoding: string;
}

const BYTE_ORDER_MARKS: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" };

export async function firstBytes(path: string, count: number): Promise<Buffer> {
  try {
    const handle = await open(path);
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(count), 0, count, 0).finally(() => handle.close());
    return buffer.subarray(0, bytesRead);
  } catch (error) {
    throw inputError("unreadable-file", `Cannot read ${path}: ${messageOf(error)}`, "Check the path.", error);
  }
}

export function isBinary(start: Buffer): boolean {
  return start.includes(0) && !(start.toString("hex", 0, 2) in BYTE_ORDER_MARKS);
}

export async function openText(path: string, name: string, encoding = "utf-8"): Promise<TextFile> {
  const marked = BYTE_ORDER_MARKS[(await firstBytes(path, 2)).toString("hex")];
  try {
    return { path, name, encoding: new TextDecoder(marked ?? encoding).encoding };
  } catch (error) {
    const remedy = "Give --encoding a name such as windows-1252, shift_jis or utf-16le.";
    throw inputError("unknown-encoding", `There is no encoding called "${encoding}".`, remedy, error);
  }
}

export async function* textChunks(file: TextFile): AsyncGenerator<string> {
  const decoder = new TextDecoder(file.encoding, { fatal: true });
  try {
    for await (const bytes of createReadStream(file.path)) yield decoder.decode(bytes, { stream: true });
    yield decoder.decode();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw inputError(
      "wrong-encoding",
      `${file.name} is not ${file.encoding} text.`,
      "Name its encoding with --encoding, such as --encoding windows-1252 for a file saved by Excel on Windows.",
      error,
    );
  }
}

/** The file's text, or a little over `length` characters of it. */
export async function readText(file: TextFile, length = Number.POSITIVE_INFINITY): Promise<string> {
  let text = "";
  for await (const chunk of textChunks(file)) {
    text += chunk;
    if (text.length > length) break;
  }
  return text;
}
