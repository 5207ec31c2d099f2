import { asMarkdown } from "./manual-page.ts";

/** A card's text under one heading. Code is left out, and a paragraph keeps its line breaks and margins. */
export interface Section {
  /** Empty for what comes before the first heading. */
  heading: string;
  paragraphs: string[];
}

/** A card's own fields, which are not about the column that happens to have such a name. */
export const CARD_FIELD =
  /^(Title|Source|Origin|Credit|Licen[cs]e|Changes|Citation|Layout|Target|Date|Authors?|Notes?):/;
/** A paragraph of a definition list: the term, and its meaning after a colon that starts a line. */
export const DEFINITION = /^(\S.*?)\n:(.*)/s;
const FRONT_MATTER = /^---\n(.*?\n)---\n/s;
const FENCED = /^ *(```|~~~)\w+\n.*?^ *\1/gms;
/** reStructuredText's directives with their options, and the rule above a title. */
const RST_MARKUP = /^\.\. (?:[\w-]+::|_).*(?:\n +\S.*)*|^(={3,})\n(?=.+\n\1$)/gm;
const LEADING_EMOJI = /^(?:\p{Extended_Pictographic}|\ufe0f|\u200d)+/u;
/** Sections whose text is a program, as in R's pages. */
const CODE_HEADING = /^(usage|examples?)$/i;
/** The numbered headings of a UCI `.names` file, which may have their text on the same line. */
const NUMBERED_HEADING =
  /^\d+\. +((?:title|sources?|past usage|relevant|number of|attribute information|for each attribute|missing|class distribution)[^:\n]*):? */gim;

/** A name without the case and punctuation in which a card and a file may differ. */
export const keyOf = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

const withPlainLineEnds = (text: string) => text.replace(/\r\n?/g, "\n");

export function frontMatterOf(text: string): string {
  return FRONT_MATTER.exec(withPlainLineEnds(text))?.[1] ?? "";
}

/** Cuts a card at its headings, whether they are marked by `#`, underlined, bold, or numbered. */
export function sectionsOf(text: string): Section[] {
  const marked = asMarkdown(withPlainLineEnds(text))
    .replace(FRONT_MATTER, "")
    .replace(FENCED, "")
    .replace(RST_MARKUP, "")
    .replace(/<!--.*?-->|^ *(```|~~~)$/gms, "")
    // R's pages put a line of spaces under each term, and the next term follows at once where one has no meaning.
    .replace(/(?<=^[^#\s].*)\n\n {4}\n(?=\n|$)/gm, "\n:\n")
    .replace(/\n:\n\n(?!#+ |(?:.+\n)+:$)/gm, "\n: ")
    .replace(/^(:.*\n)(?=[^:\n].*\n:)/gm, "$1\n")
    .replace(/[ \t]+$/gm, "")
    .replace(/^(.*\|.*)\n[-|: ]+\|[-|: ]+\n(?=\n#)/, "")
    .replace(/^([^\n|]+)\n(={3,}|-{3,}|\^{3,})$/gm, "# $1\n")
    .replace(/^\*\*([^*\n]{1,40}?):?\*\*:?$/gm, "# $1\n")
    .replace(NUMBERED_HEADING, "# $1\n\n")
    // A converter wraps a long heading like any other line.
    .replace(/^(#+ .{55,})\n(?=[^\n#]+\n\n#)/gm, "$1 ");
  const [opening = "", ...rest] = marked.split(/^#+ +(.*)$/m);
  const sections = [{ heading: "", body: opening }];
  for (let at = 0; at < rest.length; at += 2)
    sections.push({ heading: rest[at]?.replace(LEADING_EMOJI, "").trim() ?? "", body: rest[at + 1] ?? "" });
  return sections
    .filter(({ heading }) => !CODE_HEADING.test(heading))
    .map(({ heading, body }) => ({
      heading,
      paragraphs: body
        .split(/\n{2,}/)
        .map((paragraph) => paragraph.replace(/^\n|\n$/g, ""))
        .filter(Boolean),
    }));
}

/** One line of prose, without emphasis, links' addresses, tags or escapes. Code marks stay. */
export function plainText(markdown: string): string {
  return markdown
    .replace(/\s+/g, " ")
    .replace(/!\[[^\]]*\]\([^)]*\)/g, "")
    .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/<\/?(a|b|br|i|p|em|strong|div|span|img|center|h\d)\b[^>]*>/gi, "")
    .replace(/(?<![\p{L}\p{N}`])(\*\*|__|\*|_)(\S(?:.*?\S)??)\1(?![\p{L}\p{N}`])/gu, "$2")
    .replace(/\\([-.+*_()#])/g, "$1")
    .replace(/ ([,.;:?])(?= |$)/g, "$1")
    .trim();
}
