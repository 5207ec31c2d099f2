import { readFile } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { z } from "zod";
import { inputError, messageOf } from "../../../runtime/errors.ts";
import { listFiles } from "../../../runtime/files.ts";
import { type Conditions, conditionsSchema } from "./conditions.ts";

const EXTENSIONS = [".md", ".markdown", ".txt"];
const MOST_FILE_BYTES = 1_000_000;
/** A longer section is cut into parts, so that any entry fits a small model's prompt. */
const ENTRY_CHARACTERS = 1600;

const FRONT_MATTER = /^---\n(?:[\w-]+:.*\n)(?:.*\n)*?---\n/;
const HEADING = /^#{1,3}\s+(.*?)(?:\s+#+)?\s*$/;
const FENCE = /^\s*(```|~~~)/;
/** An ordinary comment may also begin with "when", but not go on with a name and a colon. */
const WHEN = /<!--\s*when\b:?\s*([\w-]+\s*[:=][\s\S]*?)-->/i;

/** `id` is the file and the title, such as `tables.md: Count encoding`. */
export const entrySchema = z.object({ id: z.string(), title: z.string(), text: z.string() });
export type Entry = z.infer<typeof entrySchema>;

export type Note = Entry & { conditions: Conditions };

/** Reads every Markdown and text file under a folder. Each section is one note. */
export async function readNotes(folder: string): Promise<Note[]> {
  const all = await listFiles(folder).catch((error) => {
    throw bad(`Cannot read the knowledge folder ${folder}: ${messageOf(error)}`, "Give a folder of .md or .txt files.");
  });
  const notes: Note[] = [];
  for (const file of all.filter(isNotesFile))
    notes.push(...parseFile(file, await readText(join(folder, file)), folder));
  if (notes.length > 0) return notes;
  throw bad(
    `The knowledge folder ${folder} holds no notes.`,
    `Put text in files that end in ${EXTENSIONS.join(", ")}.`,
  );
}

function isNotesFile(file: string): boolean {
  return EXTENSIONS.includes(extname(file).toLowerCase()) && !file.split("/").some((part) => part.startsWith("."));
}

async function readText(path: string): Promise<string> {
  try {
    const bytes = await readFile(path);
    if (bytes.length > MOST_FILE_BYTES) throw new Error(`it is larger than ${MOST_FILE_BYTES} bytes`);
    if (bytes.includes(0)) throw new Error("it is binary or UTF-16");
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    throw bad(`Cannot read the notes in ${path}: ${messageOf(error)}.`, "Save them as UTF-8 text, or remove the file.");
  }
}

function parseFile(file: string, content: string, folder: string): Note[] {
  const text = content.replace(/\r\n?/g, "\n").replace(FRONT_MATTER, "");
  const seen = new Map<string, number>();
  return sectionsOf(text, basename(file, extname(file))).flatMap(({ title, body }) => {
    const conditions = parseConditions(WHEN.exec(body)?.[1] ?? "", `"${title}" in ${join(folder, file)}`);
    return partsOf(body.replace(WHEN, "")).map((text) => {
      const count = (seen.get(title) ?? 0) + 1;
      seen.set(title, count);
      return { id: `${file}: ${title}${count > 1 ? ` (${count})` : ""}`, title, text, conditions };
    });
  });
}

function sectionsOf(text: string, firstTitle: string): { title: string; body: string }[] {
  let section = { title: firstTitle, body: "" };
  const sections = [section];
  let inCode = false;
  for (const line of text.split("\n")) {
    if (FENCE.test(line)) inCode = !inCode;
    const title = !inCode && HEADING.exec(line)?.[1];
    if (title) {
      section = { title, body: "" };
      sections.push(section);
    } else {
      section.body += `${line}\n`;
    }
  }
  return sections;
}

/** Cuts at the last paragraph's end that fits, or else a line's, or else a word's. */
function partsOf(body: string): string[] {
  const parts: string[] = [];
  for (let rest = body.trim(); rest !== ""; ) {
    const breaks = ["\n\n", "\n", " "].map((mark) => rest.lastIndexOf(mark, ENTRY_CHARACTERS));
    const cut = rest.length > ENTRY_CHARACTERS && breaks.find((at) => at > ENTRY_CHARACTERS / 4);
    parts.push(rest.slice(0, cut || ENTRY_CHARACTERS).toWellFormed());
    rest = rest.slice(cut || ENTRY_CHARACTERS).trim();
  }
  return parts;
}

function parseConditions(text: string, where: string): Conditions {
  const pairs = text
    .toLowerCase()
    .split(/[;\n]/)
    .filter((pair) => pair.trim() !== "")
    .map((pair) => pair.split(/[:=]/).map((side) => side.trim()));
  const parsed = conditionsSchema.safeParse(Object.fromEntries(pairs.map(([key, ...value]) => [key, value.join(":")])));
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path.slice(0, 1), message].join(": "));
  throw bad(
    `The conditions of ${where} cannot be read (${text.trim()}). ${faults.join(". ")}.`,
    `Write them like <!-- when kind: trick; modality: text, image -->, with ${conditionsSchema.keyof().options.join(", ")}.`,
  );
}

function bad(message: string, remedy: string) {
  return inputError("bad-knowledge", message, remedy);
}
