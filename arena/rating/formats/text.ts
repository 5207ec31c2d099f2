import { stripVTControlCharacters } from "node:util";
import { table } from "../../../runtime/text-table.ts";
import type { Section } from "./sections.ts";

export function asText(sections: readonly Section[]): string {
  const blocks = sections.flatMap(({ title, header, rows, notes }) => [
    [title, rows.length > 0 && table(header, rows)].filter(Boolean).join("\n"),
    notes.join("\n"),
  ]);
  return stripVTControlCharacters(blocks.filter(Boolean).join("\n\n"));
}
