import { literal } from "../../runtime/sql.ts";

/** SQL for a 64-bit hash of some values. It is MD5 because DuckDB's own `hash` changes between releases. */
export function stableHash(values: readonly string[]): string {
  const cells = values.map((value) => `coalesce((${value})::VARCHAR, '')`);
  return `(md5_number(concat_ws(chr(31), ${cells.join(", ") || "''"})) >> 64)::UBIGINT`;
}

/** SQL for a random draw that the value and the salt decide. */
export function draw(salt: string, value: string): string {
  return stableHash([literal(salt), value]);
}

/** SQL for a text without its case, spacing and punctuation. A text that holds nothing else is left as it is. */
export function normalisedText(text: string): string {
  return `coalesce(nullif(regexp_replace(lower(${text}), '[^\\pL\\pN\\pM]+', '', 'g'), ''), ${text})`;
}
