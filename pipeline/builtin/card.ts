import { wordsOf } from "../../intake/names.ts";
import { escapeRegExp } from "../../runtime/regexp.ts";

/** What follows these words in "predict sales for each store" is the example, not the target. */
const EXAMPLE = /\b(each|every|per)\b.*/is;
const INPUTS = /\b(from|using|given|based|with|by)\b.*/is;
/** "A" or "I" opening a sentence is English, though a column may have that name. */
const OPENING_WORD = /(?<=^|[.!?\n])\s*[AI] /g;
const HEAD_WORDS = 6;

/** A pattern for a column's name as a whole word. Cards write `_` in a name as a space or hyphen too. */
function namePattern(name: string): string {
  const escaped = escapeRegExp(name).replace(/[_ ]/g, "[_ -]");
  return `(?<![\\p{L}\\p{N}_-])${escaped}(?![\\p{L}\\p{N}_-])`;
}

/** Compiling patterns for each of a thousand columns is slow, and a card names few of them. */
function mayMention(text: string, name: string): boolean {
  return text.toLowerCase().includes(name.toLowerCase().split(/[_ ]/).at(-1) ?? "");
}

export function mentions(text: string, name: string): boolean {
  if (!mayMention(text, name)) return false;
  // A name of one letter is also a word of English unless its case agrees.
  return new RegExp(namePattern(name), name.length > 1 ? "iu" : "u").test(text);
}

/** The clauses in which a card or a goal says what is to be predicted. A study may "estimate" or "classify" anything. */
export function targetStatements(text = "", how?: "outright"): string[] {
  const announced =
    /\b(?:targets?|labels?|outcomes?|responses?|(?:target|output|dependent|response) (?:variable|column|attribute)s?)[*_]*(?::| is | are )([^.(\n;]|\.\S)+/gi;
  const predicted =
    /\b(?:predict|forecast|estimate|classify)(?:ing|ion of)? ((?!\b(?:from|using|given|based|with|by)\b)[^.(\n;]|\.\S)+/gi;
  const statements = [...(text.match(announced) ?? []), ...(text.match(predicted) ?? [])];
  return how
    ? statements.filter((statement) => !/^(estimat|responses|outcomes? (is|are))/i.test(statement))
    : statements;
}

/** What a statement names at once: all that it announces, or the first words after "predict". */
export function headOf(statement: string): string {
  return /^(predict|forecast|classify)/i.test(statement) ? statement.split(/\s+/, HEAD_WORDS).join(" ") : statement;
}

const stems = (text: string) =>
  ` ${wordsOf(text)
    .map((word) => word.replace(/(?<=...)s$/, ""))
    .join(" ")} `;

/** The columns that a goal asks to have predicted. One that never says "predict" or the like is taken from its start. */
export function askedFor(goal: string, names: string[]): string[] {
  const statements = targetStatements(goal);
  return namedIn(statements.length > 0 ? statements : [goal.replace(OPENING_WORD, "").replace(INPUTS, "")], names);
}

/** "The sales price" names SalePrice, and then not Price as well. */
export function namedIn(statements: string[], names: string[]): string[] {
  const clauses = statements.map((statement) => statement.replace(EXAMPLE, ""));
  const says = (clause: string, name: string) =>
    mentions(clause, name) || (stems(name).trim().length > 1 && stems(clause).includes(stems(name)));
  const said = names.filter((name) => clauses.some((clause) => says(clause, name)));
  return said.filter(
    (name) => !said.some((other) => stems(other) !== stems(name) && stems(other).includes(stems(name))),
  );
}

export function plainStory(dataset: string): string {
  return `The data comes from the dataset "${dataset}".`;
}
