import { pathPatternIn } from "../card/names.ts";
import { commonestOf } from "../cells.ts";
import { extensionOf, isSplitWord, isSubjectName, stemOf } from "../names.ts";
import { type ReadRules, readsSince } from "../options.ts";
import type { DataFile } from "../readers/reader.ts";
import type { DraftColumn } from "../tables/draft.ts";

export interface MediaFile extends DataFile {
  /** The folders that tell about it, where those are not simply the ones that it lies in. */
  folders?: string[];
}

/** A column with one value for each file; "" where a file has none. */
export interface FileColumn extends DraftColumn {
  values: string[];
}

const LEAST_SUBJECTS = 5;
/** Fewer numbers before a word may be the people who showed each class. */
const LEAST_THINGS = 100;
/** Fewer numbers after a word may be its grades or its kinds. */
const LEAST_COUNTS = 10;
const SEPARATORS = [/[_\-. ]+/, /_+/, /-+/, /\./];
/** Cuts R1S2D7 into three. */
const AFTER_NUMBER = /(?<=\d)(?=\p{L}+\d)/u;
/** The share of names that may be slips, and tell nothing. */
const MOST_ODD_NAMES = 0.02;
const TIME_IN_NAME = /(?<!\d)((?:19|20)\d\d)[-_.](\d\d)[-_.](\d\d)(?:[-_ T]\d\d(?:[-_.:]\d\d){1,2})?(?!\d)/;

function transpose(rows: string[][]): string[][] {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  return Array.from({ length: width }, (_, column) => rows.map((row) => row[column] ?? ""));
}

function varies(values: string[]): boolean {
  return new Set(values.filter(Boolean)).size > 1;
}

/** Whether two columns group the rows in the same way. */
export function saySame(a: string[], b: string[]): boolean {
  const pairs = new Set(a.map((value, row) => `${value}\0${b[row]}`)).size;
  return pairs === new Set(a).size && pairs === new Set(b).size;
}

export function isSplitFolder(folder: string): boolean {
  return isSplitWord(folder.replace(/^(seg|images?|audio|data)[-_ ]|[-_ ](images?|audio|data|set|files)$/i, ""));
}

/** Whether a folder is named after what all the examples are, and so is no class of them. */
export function isContainerName(folder: string): boolean {
  return /^(jpeg)?(images?|imgs?|audios?|wavs?|data(sets?)?)$/i.test(folder);
}

export function foldersOf(path: string): string[] {
  return path.split("/").slice(0, -1);
}

function folderColumns(folders: string[][], cardNames: string[], rules: ReadRules): FileColumn[] {
  const splits = folders.map((levels) => levels.find(isSplitFolder) ?? "");
  const levels = transpose(folders.map((names) => names.filter((name) => !isSplitFolder(name)))).filter(varies);
  const given = cardNames.filter((name) => !/^(split|set|subset|partition)$/i.test(name));
  const isLabel = (level: number) =>
    level === levels.length - 1 && !(readsSince(rules, 3) && levels[level]?.some(isContainerName));
  const nameOf = (level: number) => (isLabel(level) ? "label" : `folder${level + 1}`);
  const columns: FileColumn[] = levels.map((values, level) => ({
    name: (given.length === levels.length ? given[level] : undefined) ?? nameOf(level),
    origin: "folder-name",
    values,
  }));
  return varies(splits)
    ? [...columns, { name: "partition", origin: "partition", type: "text", values: splits }]
    : columns;
}

/** Cuts names at the separator that gives nearly all of them the same number of parts, or else before a final number. */
function cutNames(stems: string[], expected: number, mostOdd: number): string[][] {
  const cuts = [...SEPARATORS, ...(mostOdd > 0 ? [AFTER_NUMBER] : [])].flatMap((separator) => {
    const rows = stems.map((stem) => stem.split(separator));
    const count = commonestOf(rows.map((row) => row.length)) ?? 0;
    const even = rows.filter((row) => row.length === count).length;
    return count > 1 && even >= (1 - mostOdd) * rows.length
      ? [rows.map((row) => (row.length === count ? row : []))]
      : [];
  });
  const even = cuts.find((rows) => rows[0]?.length === expected) ?? cuts[0];
  return even ?? stems.map((stem) => /^(.*?\p{L})[_\-. (]*(\d+)\)?$/u.exec(stem)?.slice(1) ?? []);
}

/** The words of each name, without its numbers and hashes: `great_dane` from `great_dane_4f2a`. */
function wordsInNames(stems: string[]): string[][] {
  return stems.map((stem) => [
    stem
      .split(/[_\-. ()]+/)
      .filter((piece) => /^\p{L}+$/u.test(piece))
      .join("_"),
  ]);
}

/** Beside fear and sad, the many of fear7 and sad38 are those words with a counter. */
function withoutCounters(values: string[]): string[] {
  const bare = values.map((value) => value.replace(/(?<=\p{L}{2})\d+$/u, ""));
  const [written, words] = [new Set(values), new Set(bare)];
  const areCounted = words.size > 1 && written.size > LEAST_COUNTS * words.size && words.isSubsetOf(written);
  return areCounted ? bare : values;
}

function nameColumns(rows: string[][], cardNames: string[], rules: ReadRules): FileColumn[] {
  const parts = transpose(rows).map((values) => (readsSince(rules, 3) ? withoutCounters(values) : values));
  const varying = parts.filter(varies);
  const named = [parts, varying].find((candidates) => candidates.length === cardNames.length);
  return varying.flatMap((values): FileColumn[] => {
    const name = named && cardNames[named.indexOf(values)];
    // A part that hardly repeats only numbers the files.
    const isSerial = new Set(values).size > values.length / 3 && values.every((value) => /^\d*$/.test(value));
    const isUseless =
      isSerial || new Set(values).size > values.length / 2 || values.filter(Boolean).length < values.length / 2;
    return name || !isUseless
      ? [{ name: name || `name_part${parts.indexOf(values) + 1}`, origin: "file-name", values }]
      : [];
  });
}

/** person01, s2, Actor_03, and f1 beside m1 say that they tell subjects apart, whose files then stay on one side of a split. */
function namedForSubject(column: FileColumn): FileColumn {
  const stems = new Set(column.values.map((value) => /^(\p{L}+)[-_ ]?\d+$/u.exec(value)?.[1]?.toLowerCase()));
  if (!/^(label|folder\d|name_part\d+)$/.test(column.name)) return column;
  const stem = [...stems].sort().join(" ");
  if (isSubjectName(stem)) return { ...column, name: stem };
  // p1 to p3 may be three classes.
  return new Set(column.values).size >= LEAST_SUBJECTS && /^(s|p|sub|subj|actor|signer|f m)$/.test(stem)
    ? { ...column, name: "subject" }
    : column;
}

/** Pictures that are numbered first, and that each come as 7_front and 7_back, are views of one thing. */
function namedForView(column: FileColumn, stems: string[]): FileColumn {
  const views = new Set(column.values.filter(Boolean)).size;
  const things = stems.map((stem, at) => stem.slice(0, -1 - (column.values[at]?.length ?? 0)));
  const whole = [...Map.groupBy(things, (thing) => thing)].filter(
    ([thing, { length }]) => /^\d+$/.test(thing) && length >= views,
  );
  const areViews = whole.length >= LEAST_THINGS && whole.length * views >= 0.95 * stems.length;
  return areViews && /^name_part/.test(column.name) && !/\d/.test(column.values[0] ?? "")
    ? { ...column, name: "view" }
    : column;
}

/** What the folders and names of files say about them, named after the card's pattern if it has one. */
export function pathColumns(files: MediaFile[], cardText: string, rules: ReadRules = {}): FileColumn[] {
  const paths = files.map(({ name }) => name);
  const pattern = pathPatternIn(cardText, extensionOf(paths[0] ?? ""));
  const folders = folderColumns(
    files.map(({ name, folders }) => folders ?? foldersOf(name)),
    pattern.folders,
    rules,
  );
  // The minutes and seconds of a time of recording would pass for the numbers of subjects.
  const timeless = readsSince(rules, 3) ? paths.map((path) => path.replace(TIME_IN_NAME, "$1$2$3")) : paths;
  const stems = timeless.map(stemOf);
  const cut = nameColumns(
    cutNames(stems, pattern.parts.length, readsSince(rules, 3) ? MOST_ODD_NAMES : 0),
    pattern.parts,
    rules,
  );
  const isUnlabelled = readsSince(rules, 3) && [...folders, ...cut].every(({ origin }) => origin === "partition");
  const names = (isUnlabelled ? nameColumns(wordsInNames(stems), [], rules) : cut).filter(
    (part) => !folders.some((folder) => saySame(folder.values, part.values)),
  );
  const columns = readsSince(rules, 3)
    ? [...folders, ...names.map((name) => namedForView(name, stems))].map(namedForSubject)
    : [...folders, ...names];
  return columns.sort((a, b) => Number(a.origin === "partition") - Number(b.origin === "partition"));
}
