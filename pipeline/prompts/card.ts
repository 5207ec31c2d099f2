import { columnLines } from "../../intake/card/lines.ts";
import type { Dataset } from "../../intake/types.ts";
import { clip, listWithin } from "../../runtime/excerpt.ts";

const MAX_CARD_LENGTH = 5000;
const MAX_DEFINITIONS_LENGTH = 2500;

/** Without pictures, links' addresses, tags, BibTeX and padding, none of which says anything about the data. */
function withoutMarkup(text: string): string {
  return text
    .replace(/<!--.*?-->/gs, "")
    .replace(/^[ \t]*@\w+ *\{.*\n(?:[ \t]*\w+ *=.*\n|[ \t]+[^\s}].*\n)+(?:[ \t]*\})?/gm, "")
    .replace(/^```\w*\s*```$/gm, "")
    .replace(/!\[[^\]]{0,400}\]\([^)\n]*\)/g, "")
    .replace(/\[((?:\\.|[^[\]\\\n])*)\]\([^)\s]*\)/g, "$1")
    .replace(/<\/?(a|b|br|i|p|em|strong|div|span|img|center|details|h\d)(\s+\w+ *=[^>]*| *\/)?>|&nbsp;/gi, " ")
    .replace(/([-=:_ ])\1{3,}/g, "$1$1$1")
    .replace(/\n\s*\n/g, "\n\n")
    .trim();
}

/** A card for a prompt. Where it is too long, what its remainder says of the columns is kept. */
export function cardBrief({ card, tables }: Pick<Dataset, "card" | "tables">): string | undefined {
  if (!card) return undefined;
  const text = withoutMarkup(card.text);
  const shown = `Card:\n${clip(text, MAX_CARD_LENGTH)}`;
  if (text.length <= MAX_CARD_LENGTH) return shown;
  const names = [...new Set(tables.flatMap(({ columns }) => columns.map(({ name }) => name)))];
  const seen = columnLines(text.slice(0, MAX_CARD_LENGTH), names);
  const rest = [...columnLines(text, names)]
    .filter(([name, line]) => seen.get(name) !== line)
    .map(([name, line]) => `- ${name}: ${line}`);
  return rest.length > 0 ? `${shown}\nLater in the card:\n${listWithin(rest, MAX_DEFINITIONS_LENGTH, "\n")}` : shown;
}
