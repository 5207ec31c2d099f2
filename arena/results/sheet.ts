import { readRecords } from "../../intake/delimited/records.ts";
import { type HeldoutError, inputError } from "../../runtime/errors.ts";

export interface Line {
  number: number;
  /** Trimmed. Empty if the file has no such column. */
  cell(column: string): string;
  error(code: string, problem: string, remedy: string): HeldoutError;
}

/** A results file, with column names in lower case and underscores. */
export interface Sheet {
  header: string[];
  decimal: "." | ",";
  lines(): Iterable<Line>;
}

export async function openSheet(path: string): Promise<Sheet> {
  const records = await readRecords(path);
  const header = records.header.map((name) => keyword(name));
  const repeated = header.find((name, index) => name !== "" && header.indexOf(name) < index);
  if (repeated) throw inputError("repeated-column", `${path} has two columns named ${repeated}.`, "Remove one.");
  return {
    header,
    decimal: records.decimal,
    *lines() {
      for (const [index, row] of records.rows.entries()) {
        const number = records.lines[index] ?? 0;
        yield {
          number,
          cell: (column) => row[header.indexOf(column)]?.trim() ?? "",
          error: (code, problem, remedy) => inputError(code, `${path}, line ${number}: ${problem}`, remedy),
        };
      }
    },
  };
}

/** One spelling for `Model A`, `model-a` and `MODEL_A`. */
export function keyword(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}
