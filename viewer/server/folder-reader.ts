import { closeSync, lstatSync, openSync, readdirSync, readFileSync, readSync, realpathSync } from "node:fs";
import { z } from "zod";
import type { StoredFiles } from "../../runtime/runs/reader.ts";
import type { Problem } from "../documents.ts";

const MAX_FILE_BYTES = 64_000_000;

/** Its message is fit to publish: unlike a parser's, it quotes nothing from the file. */
class Unreadable extends Error {}

/** What has been read from a folder, kept between documents. */
export interface Memory {
  /** Absolute, with no link in it. */
  root: string;
  /** By what was made of a file, then by the file. */
  files: WeakMap<object, Map<string, { stamp: string; value: unknown }>>;
  /** The pieces of work that `unhurried` has let through. */
  begun: Set<string>;
}

export function openMemory(root: string): Memory {
  return { root, files: new WeakMap(), begun: new Set() };
}

/**
 * One document's access to the viewed folder, and the only one that the viewer has. Paths are relative to it. No link
 * is followed, so nothing outside is reached and no public name can stand for a private file. A file that is absent
 * gives undefined; one that is unreadable does too, and is noted in `problems`.
 *
 * Reads are synchronous, which for thousands of small files is several times as fast.
 */
export class FolderReader implements StoredFiles {
  readonly problems: Problem[] = [];
  /** How many pieces of work `unhurried` has put off. */
  putOff = 0;
  readonly #memory: Memory;
  #patienceMs: number;

  constructor(memory: Memory, patienceMs = Infinity) {
    this.#memory = memory;
    this.#patienceMs = patienceMs;
  }

  stat(file: string) {
    try {
      return lstatSync(this.#path(file), { throwIfNoEntry: false });
    } catch {
      return undefined;
    }
  }

  has(file: string): boolean {
    return this.stat(file) !== undefined;
  }

  /** In name order. */
  list(folder: string, kind: "folders" | "files"): string[] {
    if (!this.stat(folder)?.isDirectory()) return [];
    const entries = this.#noting(folder, () => readdirSync(this.#path(folder), { withFileTypes: true })) ?? [];
    const wanted = entries.filter((entry) => (kind === "folders" ? entry.isDirectory() : entry.isFile()));
    return wanted.map(({ name }) => name).sort();
  }

  bytes(file: string): Buffer | undefined {
    return this.has(file) ? this.#noting(file, () => readFileSync(this.#checked(file))) : undefined;
  }

  /** The start of a file of any size. */
  head(file: string, bytes: number): Buffer | undefined {
    if (!this.has(file)) return undefined;
    return this.#noting(file, () => {
      const buffer = Buffer.alloc(bytes);
      const handle = openSync(this.#checked(file, Infinity), "r");
      try {
        return buffer.subarray(0, readSync(handle, buffer));
      } finally {
        closeSync(handle);
      }
    });
  }

  json<Value>(file: string, schema: z.ZodType<Value>): Value | undefined {
    return this.has(file) ? this.#noting(file, () => this.#parse(file, schema)) : undefined;
  }

  /** Like `json`, but kept until the file changes, so the schema should pick little. */
  cachedJson<Value>(file: string, schema: z.ZodType<Value>): Value | undefined {
    return this.kept([file], schema, () => this.#parse(file, schema));
  }

  /** What `make` gives, until one of the files changes. The first must exist. `kind` tells apart the uses of one file. */
  kept<Value>(files: [string, ...string[]], kind: object, make: () => Value): Value | undefined {
    const [file] = files;
    const stats = files.map((each) => this.stat(each));
    if (!stats[0]) return undefined;
    const stamp = stats.map((stat) => stat && `${stat.ino} ${stat.size} ${stat.ctimeMs}`).join();
    const known = this.#memory.files.get(kind) ?? new Map();
    this.#memory.files.set(kind, known);
    if (known.get(file)?.stamp === stamp) return known.get(file).value;
    const value = this.#noting(file, make);
    if (value !== undefined) known.set(file, { stamp, value });
    return value;
  }

  /** Does work that a page can open without, unless it is new and this reader has run out of patience. */
  unhurried<Value>(name: string, work: () => Value): Value | undefined {
    if (this.#memory.begun.has(name)) return work();
    if (this.#patienceMs <= 0) {
      this.putOff++;
      return undefined;
    }
    const started = performance.now();
    const value = work();
    this.#patienceMs -= performance.now() - started;
    this.#memory.begun.add(name);
    return value;
  }

  #path(file: string): string {
    return file === "." ? this.#memory.root : `${this.#memory.root}/${file}`;
  }

  #checked(file: string, maxBytes = MAX_FILE_BYTES): string {
    const path = this.#path(file);
    const stat = lstatSync(path);
    if (!stat.isFile() || realpathSync.native(path) !== path) {
      throw new Unreadable("It is not a plain file, or a link leads to it. Links are not followed.");
    }
    if (stat.size > maxBytes) throw new Unreadable(`It is larger than ${maxBytes / 1e6} MB.`);
    return path;
  }

  #parse<Value>(file: string, schema: z.ZodType<Value>): Value {
    return schema.parse(JSON.parse(readFileSync(this.#checked(file), "utf8").trimStart()));
  }

  #noting<Value>(file: string, read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      // A run removes its scratch files as it goes.
      const gone = (error as NodeJS.ErrnoException).code === "ENOENT";
      if (!gone && !this.problems.some((known) => known.file === file)) {
        this.problems.push({ file, message: explain(error) });
      }
      return undefined;
    }
  }
}

function explain(error: unknown): string {
  if (error instanceof Unreadable) return error.message;
  if (error instanceof SyntaxError) return "It is not valid JSON.";
  if (error instanceof z.ZodError) {
    const field = String(error.issues[0]?.path[0] ?? "format");
    return `Its field "${field}" is missing or not valid. If a later heldout wrote the file, upgrade.`;
  }
  return `It cannot be read (${(error as NodeJS.ErrnoException).code ?? "damaged"}).`;
}
