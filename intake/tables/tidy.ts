import { counted } from "../../runtime/figures.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { columnNamesIn } from "../card/names.ts";
import { columnShape, filledCells, shapeOf } from "../cells.ts";
import { isFootnote } from "../delimited/layout.ts";
import { freeName } from "../names.ts";
import type { RawTable } from "../readers/reader.ts";
import { cellColumns, textRows } from "../staging.ts";
import { quoted } from "../wording.ts";
import type { Part } from "./draft.ts";

const TOTAL = /^((grand |sub)?totals?|sum|summe|gesamt|totale|totaal|合計|合计|итого):?$/i;
const LAST_ROWS = 40;

async function deleteRows(database: Database, raw: RawTable, condition: string): Promise<number> {
  return database.number(`DELETE FROM ${raw.table} WHERE ${condition}`);
}

async function dropNonData(database: Database, raw: RawTable): Promise<void> {
  const cells = cellColumns(raw.width);
  const isBlank = cells.map((cell) => `(${cell} IS NULL OR (${cell} < '!' AND trim(${cell}) = ''))`);
  const empty = await deleteRows(database, raw, isBlank.join(" AND "));
  if (empty > 0) raw.notes.push(`Left out ${counted(empty, "empty row")}.`);
  if (raw.names === undefined || raw.lineOf === undefined || raw.width < 2) return;
  const repeats = await deleteRows(
    database,
    raw,
    raw.names.map((name, index) => `coalesce(c${index}, '') = ${literal(name)}`).join(" AND "),
  );
  if (repeats > 0) raw.notes.push(`Left out ${counted(repeats, "row")} that only repeated the header.`);
}

/** A row labelled "Total" may be data, such as an oil company. It is not if it adds up, or if it has gaps where no row does. */
async function isTotal(
  database: Database,
  raw: RawTable,
  position: string,
  row: string[],
  above: string[][],
): Promise<boolean> {
  const label = row.findIndex((cell) => shapeOf(cell) !== "blank");
  if (!TOTAL.test(row[label]?.trim() ?? "") || above.some((cells) => cells[label] === row[label])) return false;
  if (columnShape(above, label) !== "text") return true;
  if (
    row.some((cell, column) => shapeOf(cell) === "blank" && above.every((cells) => shapeOf(cells[column]) !== "blank"))
  )
    return true;
  const addsUp = cellColumns(raw.width).map((cell) => {
    const value = `TRY_CAST(replace(${cell}, ',', '.') AS DOUBLE)`;
    return `abs(sum(${value}) FILTER (rowid < ${position}) / nullif(sum(${value}) FILTER (rowid = ${position}), 0) - 1) < 0.001`;
  });
  return (await database.number(`SELECT coalesce(${addsUp.join(" OR ")}, false)::INTEGER FROM ${raw.table}`)) === 1;
}

function isRemark(row: string[], above: string[][]): boolean {
  const [first = ""] = row;
  if (row.length < 2 || filledCells(row).length > 1 || shapeOf(first) !== "text") return false;
  const isLone = (cells: string[]) => filledCells(cells).length === 1;
  const body = above.slice(0, above.findLastIndex((cells) => !isLone(cells)) + 1);
  return columnShape(body, 0) !== "text" || (isFootnote(first) && !body.some(isLone));
}

/** Spreadsheets end in totals and remarks. */
async function dropFooter(database: Database, raw: RawTable): Promise<void> {
  const last = await textRows(
    database,
    `SELECT rowid, * FROM ${raw.table} WHERE rowid > (SELECT max(rowid) - ${LAST_ROWS} FROM ${raw.table}) ORDER BY rowid`,
  );
  while (last.length > 2) {
    const [position = "", ...row] = last.pop() ?? [];
    const above = last.map((cells) => cells.slice(1));
    const kind = isRemark(row, above)
      ? "remark"
      : (await isTotal(database, raw, position, row, above)) && "row of totals";
    if (!kind) return;
    await deleteRows(database, raw, `rowid = ${position}`);
    raw.notes.push(`Left out a ${kind} below the table: ${quoted(filledCells(row).join(", "))}.`);
  }
}

/** The columns to keep: all but those that have neither a name nor a value. */
async function usedColumns(database: Database, raw: RawTable): Promise<number[]> {
  const all = [...cellColumns(raw.width).keys()];
  const unnamed = all.filter((index) => (raw.names ? !raw.names[index] : index > 0));
  if (unnamed.length === 0) return all;
  const [counts = []] = await textRows(
    database,
    `SELECT ${unnamed.map((index) => `count(c${index}) AS n${index}`)} FROM ${raw.table}`,
  );
  // Without a header, a column is known by its place, so only those at the end can go.
  const end = raw.names ? 0 : counts.findLastIndex((count) => count !== "0") + 1;
  const empty = unnamed.filter((_, at) => at >= end && counts[at] === "0");
  if (empty.length > 0) raw.notes.push(`Left out ${counted(empty.length, "column")} with no name and no values.`);
  return all.filter((index) => !empty.includes(index));
}

function nameColumns(raw: RawTable, used: number[], cardNames: string[] | undefined): Part["columns"] {
  const written = used.map((index, at) =>
    (raw.names?.[index] ?? cardNames?.[at] ?? "").normalize("NFC").replaceAll("\0", "").replace(/\s+/g, " ").trim(),
  );
  const names: string[] = [];
  for (const [at, name] of written.entries()) {
    const isFree = name !== "" && !names.some((other) => other.toLowerCase() === name.toLowerCase());
    const given = isFree ? name : freeName(name || `column${at + 1}`, raw.names ? [...names, ...written] : []);
    if (!isFree && raw.names)
      raw.notes.push(
        `Named column ${at + 1} ${quoted(given)}, because ${name ? "its name was taken" : "it had no name"}.`,
      );
    names.push(given);
  }
  return used.map((index, at) => ({ name: names[at] ?? "", index, type: raw.types?.[index] }));
}

/** Removes the rows and columns that are not data, and gives every column a name of its own. */
export async function tidy(database: Database, raw: RawTable, cardText: string): Promise<Part> {
  await dropNonData(database, raw);
  if (raw.lineOf) await dropFooter(database, raw);
  const used = await usedColumns(database, raw);
  const cardNames = raw.names ? undefined : columnNamesIn(cardText, used.length);
  const columns = nameColumns(raw, used, cardNames);
  if (cardNames) raw.notes.push("There is no header, so the column names come from the card.");
  const rows = await database.number(`SELECT count(*) FROM ${raw.table}`);
  return { ...raw, columns, rows, header: raw.names ? "file" : cardNames ? "card" : "none" };
}
