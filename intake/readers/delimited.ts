import { HeldoutError } from "../../runtime/errors.ts";
import { literal } from "../../runtime/sql.ts";
import { columnShape, filledCells } from "../cells.ts";
import type { Dialect } from "../delimited/dialect.ts";
import { type DelimitedFile, dataLines, sniff } from "../delimited/lines.ts";
import { holdsProse, proseRows } from "../delimited/prose-rows.ts";
import { escapesWithBackslash, hasRowOnEachLine, hasSingleQuotes } from "../delimited/quoting.ts";
import { hasStrayReturns, isBinary, openText } from "../delimited/text.ts";
import { checkWidth } from "../limits.ts";
import { extensionOf } from "../names.ts";
import { readsSince } from "../options.ts";
import { cellColumns, csvQuery, type Staged, type Staging, textRows } from "../staging.ts";
import type { ReadContext, Reader } from "./reader.ts";

/** Files with these extensions are meant as tables, so a fault in one is an error and not a reason to skip it. */
const TABLE_EXTENSIONS = /^(csv|tsv|tab|psv|dat|data|train|test)$/;
const OTHER_EXTENSIONS =
  /^(md|rst|html?|xml|svg|pdf|rtf|tex|bib|py|ipynb|r|rmd|m|js|ts|sh|sql|ya?ml|toml|ini|cfg|lock|pkl|pickle)$/;

function sampleRows({ sample, layout }: DelimitedFile): string[][] {
  return sample
    .filter((line) => line.number >= layout.firstDataLine && filledCells(line.cells).length > 0)
    .map((line) => line.cells);
}

/** Why a file's text is something other than a table, if it is. */
export function whyNotTable(file: DelimitedFile): string | undefined {
  if (TABLE_EXTENSIONS.test(extensionOf(file.name))) return undefined;
  const rows = sampleRows(file);
  const { width } = file.layout;
  if (width === 1)
    return columnShape(rows, 0) === "text" ? "It is a list of names or plain text, not a table." : undefined;
  const even = rows.filter((row) => row.length === width).length;
  return rows.length >= 2 && even >= 0.8 * rows.length ? undefined : "It is plain text, not a table.";
}

/** Writers that pad a delimiter may leave the space out before a quote, where DuckDB then sees no delimiter. */
async function hasUnpaddedQuote({ table, width }: Staged, delimiter: string, { database }: Staging): Promise<boolean> {
  const holds = cellColumns(width).map((cell) => `contains(${cell}, ${literal(`${delimiter}"`)})`);
  return (await database.number(`SELECT count(*) FROM ${table} WHERE list_bool_or([${holds}])`)) > 0;
}

/** DuckDB reads a regular file many times faster than JavaScript, and refuses any other. */
async function stageDirectly(file: DelimitedFile, staging: Staging): Promise<Staged | undefined> {
  const { dialect, layout } = file;
  if (file.encoding !== "utf-8" || dialect.delimiter === " " || layout.width === 1) return undefined;
  const delimiter = dialect.padded ? `${dialect.delimiter} ` : dialect.delimiter;
  const query = csvQuery(file.path, layout.width, {
    delimiter,
    escape: dialect.escape,
    skip: layout.firstDataLine - 1,
  });
  const staged = await staging.stageQuery(query, layout.width).catch(() => undefined);
  if (staged === undefined) return undefined;
  // The two parsers may count the lines above the table differently.
  const [first] = await textRows(staging.database, `FROM ${staged.table} LIMIT 1`);
  const startsAlike = first?.join("\n") === sampleRows(file)[0]?.slice(0, layout.width).join("\n");
  if (startsAlike && !(dialect.padded && (await hasUnpaddedQuote(staged, dialect.delimiter, staging)))) return staged;
  await staging.database.run(`DROP TABLE ${staged.table}`);
  return undefined;
}

function stageByLine(file: DelimitedFile, staging: Staging): Promise<Staged> {
  async function* cells() {
    for await (const line of dataLines(file, file.layout.notes)) yield line.cells;
  }
  return staging.stageRows(cells(), file.layout.width);
}

/** The ways of writing that may show only far past the sample. */
async function otherDialects(file: DelimitedFile): Promise<Dialect[]> {
  const { dialect } = file;
  // Many tab-separated files never quote.
  const unquoted = dialect.delimiter === "\t" && dialect.escape !== null ? [{ ...dialect, escape: null }] : [];
  const returning = (await hasStrayReturns(file)) ? [dialect, ...unquoted] : [];
  return [...unquoted, ...returning.map((each) => ({ ...each, keepsReturns: true }))];
}

async function stageAsSampled(file: DelimitedFile, staging: Staging): Promise<Staged> {
  const direct = await stageDirectly(file, staging);
  if (direct) return direct;
  if (file.dialect.escape === '"' && (await escapesWithBackslash(file))) file.dialect.escape = "\\";
  try {
    return await stageByLine(file, staging);
  } catch (error) {
    if (!(error instanceof HeldoutError)) throw error;
    for (const dialect of await otherDialects(file)) {
      file.dialect = dialect;
      const staged = await stageByLine(file, staging).catch(() => undefined);
      if (staged) return staged;
    }
    throw error;
  }
}

/** Two stray quotes in a file that never quotes make one cell of all the lines between them. */
async function hasSwallowedRows({ table, width }: Staged, file: DelimitedFile, { database }: Staging) {
  const { delimiter, escape: escapeCharacter } = file.dialect;
  if (escapeCharacter === null || delimiter === " " || width === 1) return false;
  const spans = cellColumns(width).map(
    (cell) => `(contains(${cell}, chr(10)) AND contains(${cell}, ${literal(delimiter)}))`,
  );
  const query = `SELECT count(*) FROM (FROM ${table} WHERE ${spans.join(" OR ")} LIMIT 1)`;
  return (await database.number(query)) > 0 && hasRowOnEachLine(file);
}

async function stage(file: DelimitedFile, { staging, options }: ReadContext): Promise<Staged> {
  const staged = await stageAsSampled(file, staging);
  // A separator that is known to be a comma means standard CSV, as heldout writes it.
  if (options.firstRules || options.delimiter === "," || !(await hasSwallowedRows(staged, file, staging)))
    return staged;
  await staging.database.run(`DROP TABLE ${staged.table}`);
  file.dialect.escape = null;
  return stageAsSampled(file, staging);
}

/** Single quotes enclose cells only in a file that cannot be read otherwise. */
async function stageSingleQuoted(file: DelimitedFile, { staging, options }: ReadContext, error: unknown) {
  const mayBe = error instanceof HeldoutError && readsSince(options, 3) && (await hasSingleQuotes(file));
  const again = mayBe && (await sniff(file, options, undefined, { ...file.dialect, escape: "'" }));
  if (!again) throw error;
  Object.assign(file, again).layout.notes.push("Read single quotes as enclosing cells.");
  return stageByLine(file, staging);
}

/** A file that heldout wrote, or whose separator is given as a comma, is standard CSV and never mended. */
async function stageProse(file: DelimitedFile, { staging, options }: ReadContext, error: unknown): Promise<Staged> {
  const isRagged = error instanceof HeldoutError && error.code === "ragged-row";
  if (!isRagged || !readsSince(options, 3) || options.delimiter === "," || !holdsProse(file)) throw error;
  return staging.stageRows(proseRows(file, error), file.layout.width);
}

export const delimitedReader: Reader = {
  accepts: (extension, start) =>
    TABLE_EXTENSIONS.test(extension) || (!OTHER_EXTENSIONS.test(extension) && !isBinary(start)),
  async read({ name, path }, context) {
    const { options, limits } = context;
    const file = await sniff(await openText(path, name, options.encoding), options).catch((error: unknown) => {
      // Notes in another encoding should not stop the tables beside them from being read.
      if (error instanceof HeldoutError && error.code === "wrong-encoding" && !TABLE_EXTENSIONS.test(extensionOf(name)))
        return error;
      throw error;
    });
    if (file instanceof HeldoutError) return [{ file: name, reason: `${file.message} ${file.remedy}` }];
    if (file === undefined) return [{ file: name, reason: "It is empty." }];
    const reason = options.delimiter === undefined ? whyNotTable(file) : undefined;
    if (reason) return [{ file: name, reason }];
    checkWidth(name, file.layout.width, limits);
    const sniffed = file.dialect;
    const staged = await stage(file, context)
      .catch((error) => stageSingleQuoted(file, context, error))
      .catch((error) => stageProse(Object.assign(file, { dialect: sniffed }), context, error));
    const { layout, dialect } = file;
    if (dialect.keepsReturns) layout.notes.push("Read a carriage return inside a line as part of its cell.");
    if (dialect.escape === null)
      layout.notes.push("Read quotes as ordinary characters, because the file does not use them to enclose cells.");
    const lineOf = async (column: number, value: string) => {
      for await (const line of dataLines(file)) if (line.cells[column]?.trim() === value) return line.number;
      return undefined;
    };
    return [{ ...staged, file: name, names: layout.header, delimiter: dialect.delimiter, notes: layout.notes, lineOf }];
  },
};
