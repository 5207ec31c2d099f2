import type { Card } from "../types.ts";
import { asMarkdown } from "./manual-page.ts";
import { DEFINITION, frontMatterOf, keyOf, plainText, type Section, sectionsOf } from "./sections.ts";

const LONGEST_STORY = 1500;
/** Under this many characters, the opening says too little, and the card's details are added. */
const SHORT_STORY = 200;
const STORY_HEADING =
  /^(about|abstract|background|context|description|introduction|overview|summary|relevant information|(data ?set|data) (description|summary|information))\b/i;
const OTHER_HEADING =
  /^(format|details|notes?|sources?|references?|licen[cs]|citation|columns?|fields|features|variables|attribute|files?|contents?|table of|number of|past usage|acknowledg|evaluation|data( ?set)?( structure| fields)?$|readme$)/i;
const FIELD_LINE =
  /^\W*(columns?|fields?|features?|attributes?|targets?|title|layout|credit|licen[cs]e|origin|source|changes|citation)\b[^:\n]{0,30}:/i;
const NOT_PROSE = /^\s*(\||[-*+]+ |\d+[.)] |!\[|\[!|\[More|<[a-z]+[ >]|---|@\w+\{)/;
const ABOUT_FILES =
  /\w\.(csv|tsv|jsonl?|parquet|zip|txt|xlsx?|data)\b|\b(header row|(test|train|training|validation) (sets?|data\w*|samples?)|submission|leaderboard|evaluat\w+|data[ .]?frames?|tibble)\b/i;
/** The source's size, which is seldom the task's, and pointers to what a contestant does not have. */
const NOT_OF_THE_TASK =
  /^number of \w+ ?:|\b\d+ (\w+ )?(variables|columns|attributes|features)\b|https?:|www\.| \| |\b(see|package|deprecated|below|above)\b|(:|\b(are|includes?|including|follows))$/i;

const R_PAGE = /^\s*([\w.]+) *\| R Documentation(.*)/s;

/** A card's own title: what it declares, or else its first heading, unless that is a section's. */
export function titleIn(text: string): string | undefined {
  const sections = sectionsOf(text);
  const declared =
    /^(?:pretty_name|title): *["']?(.+?)["']?$/m.exec(frontMatterOf(text))?.[1] ??
    sections.find(({ heading }) => /^title( of \w+)?$/i.test(heading))?.paragraphs[0]?.split("\n")[0] ??
    /^\W*Title\W*:\W*(.+)/.exec(sections[0]?.paragraphs[0] ?? "")?.[1];
  const heading = sections[1]?.heading ?? "";
  const title = declared ?? (STORY_HEADING.test(heading) || OTHER_HEADING.test(heading) ? "" : heading);
  return (
    plainText(title)
      .replace(/^dataset card for "?(.*?)"?$/i, "$1")
      .replace(/(?<!\.[A-Z])\.$/, "") || undefined
  );
}

/** A section's prose, up to its first list, table or field. */
function proseOf({ paragraphs }: Section): string[] {
  const prose: string[] = [];
  for (const paragraph of paragraphs) {
    // A paragraph that is all in code marks is a command or a notice.
    if (/^`[^`]+`$/.test(paragraph.trim())) continue;
    const lines = paragraph.split("\n");
    const end = DEFINITION.test(paragraph)
      ? 0
      : lines.findIndex((line) => NOT_PROSE.test(line) || FIELD_LINE.test(line));
    if (end !== 0) prose.push(lines.slice(0, end < 0 ? undefined : end).join("\n"));
    if (end >= 0 && prose.length > 0) break;
  }
  return prose.map(withoutFiles).filter(Boolean);
}

/** A task's files and metric are not the source's, so what the card says of those would mislead. */
function withoutFiles(paragraph: string): string {
  const isForeign = (text: string) => ABOUT_FILES.test(text) || NOT_OF_THE_TASK.test(text);
  const kept = plainText(paragraph)
    .replace(/ \([^()]*\)/g, (aside) => (isForeign(aside) ? "" : aside))
    .split(/(?<=[.!?])(?<!\b(?:[A-Z]|al|e\.g|i\.e|vs|St|Dr|No)\.)(?=\s)/)
    .map((sentence) => sentence.replace(/[,;] [^,;]*$/, (clause) => (ABOUT_FILES.test(clause) ? "." : clause)))
    // Past a paragraph's opening, code marks name the source's other tables, or columns that may be withheld.
    .filter((sentence, at) => !isForeign(sentence.trim()) && !(at === 0 ? /^`|`.*`.*`/ : /`/).test(sentence))
    .join("")
    .trim();
  return kept.replace(/^\p{Ll}(?=\p{Ll}*\b)/u, (letter) => letter.toUpperCase()).replace(/(?<=[\p{L}\p{N})])$/u, ".");
}

/** Whether a card is the R page of another table, which this one shares: that of `tides`, say, for `tides_1990`. */
function isOfAnotherTable(card: Card | undefined, table: string): boolean {
  const [, topic, page = ""] = R_PAGE.exec(asMarkdown(card?.text ?? "")) ?? [];
  if (!topic || keyOf(topic) === keyOf(table)) return false;
  const usage =
    /^#+ Usage$([^#]*)/m
      .exec(page)?.[1]
      ?.match(/[\w.]+/g)
      ?.map(keyOf) ?? [];
  return keyOf(table).startsWith(keyOf(topic)) || [topic, table].every((name) => usage.includes(keyOf(name)));
}

/** What the card says that the data is, without its lists of columns, credit and licence, which a description gives apart. */
export function storyOf(card: Card | undefined): string {
  const text = card?.text ?? "";
  const sections = sectionsOf(text);
  const isOpening = ({ heading }: Section, at: number) =>
    at < 2 && !OTHER_HEADING.test(heading) && !text.includes(`. ${heading}:`);
  const paragraphs = sections
    .filter((each, at) => isOpening(each, at) || STORY_HEADING.test(each.heading))
    .flatMap(proseOf);
  const details = sections.filter(({ heading }) => /^(details|content)$/i.test(heading)).flatMap(proseOf);
  if (paragraphs.join().length < SHORT_STORY) paragraphs.push(...details.slice(0, 1));
  // A paragraph of a few words is a label and its value, and reads better beside the one before it.
  const story = paragraphs
    .map((each) => (each.length < 40 ? " " : "\n\n") + each)
    .join("")
    .trim();
  return story.length <= LONGEST_STORY ? story : story.slice(0, story.lastIndexOf(". ", LONGEST_STORY) + 1);
}

/** What may be quoted beside one table. After its opening, an R page turns to models, codings and its other tables. */
export function quotableStory(card: Card | undefined, table: string): string {
  if (isOfAnotherTable(card, table)) return "";
  const story = storyOf(card);
  return R_PAGE.test(asMarkdown(card?.text ?? "")) ? (story.split("\n\n")[0] ?? "") : story;
}
