// A help page as R prints it, in which margins alone mark the headings and the lists.
const HEADER = /^\s*(\S+) +package:\S+ +(.*)\n+((?:\S.*\n)+)(?=\n)/;
const HEADING = /^(\p{Lu}[^\n:]{0,60}):$/gmu;
const MARGIN = /^ {1,5}/gm;
/** A term of up to three lines, with its meaning on the next line and further in. */
const TERM = /(?<=\n\n)((?: *[^\s•].*\n){1,3}?) {5,}(\S.*(?:\n {5,}\S.*)*)/g;

const marginOf = (line: string) => line.search(/\S/);

/** Such a page as Markdown. Any other text is left as it is. */
export function asMarkdown(text: string): string {
  const [opening, topic, kind, title = ""] = HEADER.exec(text) ?? [];
  if (!opening) return text;
  const body = text
    .slice(opening.length)
    .replace(/[ \t]+$/gm, "")
    .replace(HEADING, "### $1")
    .replace(MARGIN, "")
    .replace(/‘([^‘’]*)’/g, "`$1`")
    .replace(TERM, (whole, term: string, meaning: string) => {
      const isEntry = marginOf(meaning) === 0 && marginOf(term) < 5 && !/^ *\d+\. |\S {2,}\S/.test(term);
      return isEntry ? `${term.replace(/\s+/g, " ").trim()}\n: ${meaning.replace(/\n +/g, " ")}` : whole;
    })
    .replace(/^( *)• /gm, "$1* ");
  return `${topic}| ${kind}\n---|---\n\n## ${title.replace(/\s+/g, " ").trim()}\n${body}`;
}
