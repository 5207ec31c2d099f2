import { counted } from "../../runtime/figures.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { extensionOf, freeName, isSplitWord, stemOf, wordsOf } from "../names.ts";
import { type Skipped, sourceOf } from "../readers/reader.ts";
import { listed, quoted } from "../wording.ts";
import { findCopies } from "./copies.ts";
import { columnKey, type Draft, type DraftColumn, indexIn, type Part } from "./draft.ts";
import { unionOf } from "./shelf.ts";

const SUBMISSION =
  /(sample|example|gender|baseline|random)[-_ ]?(submission|solution)|submission[-_ ]?(format|sample|example|template)|^submission$/i;
const SHARD_WORD = /^(\d+|part\d*|shard\d*|chunk\d*|sheet\d*|of|data|x)$/;
/** Narrower tables, such as (id, name), can share their columns and still be about different things. */
const TELLING_WIDTH = 3;

/** The part as its alias names it. */
const aliased = (part: Part): Part => ({ ...part, file: part.alias ?? part.file });

function wordsIn(part: Part): string[] {
  return wordsOf(part.section ?? stemOf(part.alias ?? part.file));
}

/** What a part's name says about its content, leaving out which shard or split it is. */
function subjectOf(part: Part): string[] {
  return wordsIn(part)
    .filter((word) => !SHARD_WORD.test(word) && !isSplitWord(word))
    .map((word) => word.replace(/\d+$/, ""));
}

function keysOf(part: Part): Set<string> {
  return new Set(part.columns.map((column) => columnKey(column.name)));
}

function belongTogether(a: Part, b: Part): boolean {
  if (a.columns.length !== b.columns.length || keysOf(a).symmetricDifference(keysOf(b)).size > 0) return false;
  if (a.family !== undefined && b.family !== undefined) return a.family === b.family;
  if (a.isShard && b.isShard) return true;
  if (a.header !== "none" && a.columns.length >= TELLING_WIDTH) return true;
  const [one, other] = [subjectOf(a), subjectOf(b)];
  if (one.join() === other.join() || one.some((word) => other.includes(word))) return true;
  return a.header === "none"
    ? a.columns.length > 2 * TELLING_WIDTH
    : ![...keysOf(a)].some((key) => /(^| )(id|code|key)$/.test(key));
}

export const PLACEHOLDERS = "It is a sample submission, whose values are placeholders.";

export function isSampleSubmission(file: string): boolean {
  return SUBMISSION.test(stemOf(file));
}

/** Says why a sample submission, or a test file that lacks columns of its training file, has no true labels. */
function whyUnlabelled(part: Part, parts: Part[]): string | undefined {
  if (parts.length > 1 && isSampleSubmission(part.file)) return PLACEHOLDERS;
  const says = (candidate: Part, pattern: RegExp) => wordsOf(sourceOf(candidate)).some((word) => pattern.test(word));
  if (!says(part, /^test(ing)?$/)) return undefined;
  const training = parts.filter((candidate) => says(candidate, /^train(ing)?$/));
  const beside = training.filter(({ folder }) => folder && folder === part.folder);
  for (const other of beside.length > 0 ? beside : training) {
    if (subjectOf(other).join() !== subjectOf(part).join()) continue;
    const lacking = other.columns
      .filter((column) => indexIn(part, column.name) === undefined)
      .map((column) => quoted(column.name));
    const extra = part.columns.filter(
      (column) => indexIn(other, column.name) === undefined && !/id$/i.test(column.name),
    );
    if (lacking.length === 0 || extra.length > 0) continue;
    return `It lacks ${part.header === "none" ? counted(lacking.length, "column") : listed(lacking)}, which ${sourceOf(other)} has, so its rows have no labels.`;
  }
  return undefined;
}

/** The part of each name that the others lack: "red" and "white" from wine-red.csv and wine-white.csv. */
function distinguish(parts: Part[]): string[] {
  const full = parts.map(sourceOf);
  const bare = parts.map((part) =>
    sourceOf({ ...part, file: part.file.slice(0, part.file.length - extensionOf(part.file).length) }),
  );
  const pieces = (new Set(bare).size === parts.length ? bare : full).map(
    (name) => name.match(/[\p{L}\p{M}\p{N}]+|[^\p{L}\p{M}\p{N}]+/gu) ?? [],
  );
  const shared = (at: (tokens: string[]) => string | undefined) =>
    pieces.every((tokens) => tokens.length > 1 && at(tokens) === at(pieces[0] ?? []));
  while (shared((tokens) => tokens[0])) for (const tokens of pieces) tokens.shift();
  while (shared((tokens) => tokens.at(-1))) for (const tokens of pieces) tokens.pop();
  const labels = pieces.map((tokens) => {
    const label = tokens.join("").replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{M}\p{N}]+$/gu, "");
    // The shards of one split are one partition.
    const words = wordsOf(label).filter((word) => !SHARD_WORD.test(word));
    return words[0] !== undefined && words.every((word) => word === words[0] && isSplitWord(word)) ? words[0] : label;
  });
  return labels.map((label, index) => label || (full[index] ?? ""));
}

function tableName(parts: Part[], datasetName: string): string {
  const [first] = parts;
  if (first === undefined) return datasetName;
  if (parts.length === 1) {
    const isGeneric = first.section === undefined || /^(sheet|tabelle|feuil|hoja)\s*\d*$/i.test(first.section);
    return isGeneric ? stemOf(first.file) : (first.section ?? "");
  }
  const common = (words: (part: Part) => string[]) =>
    words(first)
      .filter(
        (word) => !SHARD_WORD.test(word) && !isSplitWord(word) && parts.every((part) => words(part).includes(word)),
      )
      .join("_");
  return (
    common(wordsIn) ||
    common((part) => wordsOf(stemOf(part.file))) ||
    common((part) => wordsOf(part.file.replace(/[^/]*$/, ""))) ||
    datasetName
  );
}

async function draftOf(database: Database, parts: Part[], first: Part, datasetName: string): Promise<Draft> {
  const names = first.columns.map((column) => column.name);
  const labels = parts.length > 1 ? distinguish(parts.map(aliased)) : [];
  const facts = (first.fromPath ?? []).map((fact, at) => ({
    ...fact,
    values: parts.map(({ fromPath }) => fromPath?.[at]?.value ?? ""),
  }));
  const added: (DraftColumn & { values: string[] })[] = [];
  for (const column of [...facts, { name: "partition", origin: "partition", type: "text", values: labels } as const]) {
    const name = freeName(column.name, [...names, ...added.map((other) => other.name)]);
    if (new Set(column.values).size > 1) added.push({ ...column, name });
  }
  const selects = parts.map((part, index) => {
    const cells = [
      ...names.map((name) => `c${indexIn(part, name)}`),
      ...added.map(({ values }) => literal(values[index] ?? "")),
    ];
    return `SELECT ${cells.map((cell, at) => `${cell} AS c${at}`)}, ${index} AS part, rowid AS position FROM ${part.table}`;
  });
  const knownType = (name: string) =>
    parts.flatMap((part) => part.columns).find((column) => column.type && column.name === name)?.type;
  const sources = parts.map(sourceOf);
  const everywhere = first.notes.filter((note) => parts.every((part) => part.notes.includes(note)));
  const own = parts.flatMap((part) =>
    part.notes.filter((note) => !everywhere.includes(note)).map((note) => ({ note, source: sourceOf(part) })),
  );
  const notes = everywhere.concat(
    [...Map.groupBy(own, ({ note }) => note)].map(
      ([note, alike]) =>
        `${listed(
          alike.map(({ source }) => source),
          3,
        )}: ${note}`,
    ),
  );
  if (parts.length > 1) {
    const telling = `${added.map(({ name }) => quoted(name)).join(" and ")} ${added.length > 1 ? "say" : "says"}`;
    const where = added.length > 0 ? ` ${telling} where each row came from.` : "";
    notes.push(`Stacked ${listed(sources)}, which have the same columns.${where}`);
  }
  return {
    name: tableName(parts.map(aliased), datasetName),
    header: first.header,
    columns: [
      ...names.map((name) => ({ name, type: knownType(name) })),
      ...added.map(({ name, origin, type }) => ({ name, origin, type })),
    ],
    from: await unionOf(database, selects),
    parts,
    sources: [...sources, ...parts.flatMap((part) => part.companion ?? [])],
    notes,
  };
}

/** Stacks the parts that are one table, and skips copies, files without labels, and those in `setAside` with its reason. */
export async function stack(
  database: Database,
  parts: Part[],
  datasetName: string,
  setAside = new Map<Part, string>(),
): Promise<{ drafts: Draft[]; skipped: Skipped[] }> {
  const skipped: Skipped[] = [];
  const groups: Part[][] = [];
  for (const part of parts) {
    const reason =
      part.rows === 0 ? "It has column names but no rows." : (whyUnlabelled(part, parts) ?? setAside.get(part));
    const group = groups.find(([first]) => first && belongTogether(first, part));
    if (reason) skipped.push({ file: sourceOf(part), reason });
    else if (group) group.push(part);
    else groups.push([part]);
  }
  const drafts: Draft[] = [];
  for (const group of groups) {
    const copies = await findCopies(database, group);
    skipped.push(...copies.values());
    const kept = group.filter((part) => !copies.has(part));
    if (kept[0] === undefined) continue;
    const draft = await draftOf(database, kept, kept[0], datasetName);
    if (copies.size > 0)
      draft.notes.push(`Counted the rows once, though they are also in ${listed([...copies.keys()].map(sourceOf))}.`);
    drafts.push(draft);
  }
  return { drafts, skipped };
}
