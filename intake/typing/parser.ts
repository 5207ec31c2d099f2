import type { ReadRules } from "../options.ts";

/** One way to read a column's text. It is chosen from a sample and then proved on every row. */
export type ColumnParser =
  | { kind: "text" }
  /** `sql` gives the typed value, or NULL for text that this parser does not cover. */
  | {
      kind: "typed";
      sql(cell: string): string;
      note?: string;
      /** For local times: their hours ahead of UTC. */
      offsetSql?(cell: string): string;
    }
  /** Every value seen so far reads in two ways. `sql` gives NULL for a value that might settle it. */
  | { kind: "ambiguous"; sql(cell: string): string; code: string; value: string; problem: string; remedy: string };

/** What is known about a column besides its values. */
export interface Clues {
  name: string;
  /** The file's separator; none for formats that store numbers as numbers. */
  delimiter: string | undefined;
  /** What the user's flags say. */
  given: Pick<ReadRules, "decimal" | "dateOrder" | "firstRules">;
  /** What the table's other columns show, where they agree. */
  shown: { decimal?: "." | ","; dateOrder?: "dmy" | "mdy" };
}

/** Offers a parser that fits all the values, which are distinct and hold no missing markers. */
export type FormatDetector = (values: string[], clues: Clues) => ColumnParser | undefined;

/** A test for a whole value, by a pattern that SQL is given too. */
export function matcher(pattern: string): (value: string) => boolean {
  const expression = new RegExp(`^(?:${pattern})$`);
  return (value) => expression.test(value);
}
