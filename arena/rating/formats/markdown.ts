import type { Section } from "./sections.ts";

/** Whatever could start emphasis, code, HTML, mathematics, a link or another cell. */
const MARKUP = /[\\`*_[\]<>|~&#$@]|:(?=\/\/)|(?<=www)\./gi;
/** At the start of a line, these make a list or a rule. */
const LIST_MARK = /^[-+=]|(?<=^\d+)[.)]/;

export function asMarkdown(sections: readonly Section[]): string {
  return sections
    .flatMap(({ title, header, rows, notes }) => [
      ...(title ? [`## ${plain(title)}`] : []),
      ...(rows.length > 0 ? [markdownTable(header, rows)] : []),
      ...notes.map((note) => plain(note).replace(LIST_MARK, "\\$&")),
    ])
    .join("\n\n");
}

function markdownTable(header: string[], rows: string[][]): string {
  const filled = header.flatMap((_, column) => (rows.some((row) => row[column]) ? column : []));
  const line = (cell: (column: number) => string) => `| ${filled.map(cell).join(" | ")} |`;
  const [titles, ...body] = [header, ...rows].map((cells) => line((column) => plain(cells[column] ?? "")));
  return [titles, line(() => "---"), ...body].join("\n");
}

/** Names come from users and their files, and must show as they are written. */
function plain(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .replace(MARKUP, "\\$&");
}
