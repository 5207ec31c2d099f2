import { parse } from "yaml";
import { clip } from "../../runtime/excerpt.ts";
import { CARD_FIELD, DEFINITION, frontMatterOf, keyOf, plainText, type Section, sectionsOf } from "./sections.ts";

/** What a card may be saying of a column. It counts only if `term` turns out to name one. */
interface Entry {
  term: string;
  line: string;
}
type Resolve = (term: string) => string[];

const LONGEST_TERM = 200;
const LONGEST_LINE = 400;
const MARKER = /^\s*(?:[-*+•]+\s+|\(?\d+(?:[.):]| -)\s*(?=\D))?/;
const SEPARATOR = /\s*(?::|=|\s[-–—]+\s|[–—]|--|\t| {2,}|\.\s|,\s|(?<=`|\*\*)\s|\s(?=\()|\s)\s*/g;
const STORAGE = "(?:numeric(?:al)?|integer|character|logical|double|string|float|int|bool|ordered|unordered)";
/** How a value is stored, which the task's own table of columns says. */
const STORAGE_WORDS = new RegExp(
  `^(?:an? +)?(?:${STORAGE} +)*(?:vector|factor|(?:number|date)(?= denoting| indicating)|${STORAGE}\\d*)(?: variable)?` +
    "(?:$|[.,:;] *| +(?:giving|indicating|identifying|coding|denoting|specifying|containing|representing) +|(?<=vector) +(?:of|for) +)",
  "i",
);
/** What is said of a table that has the same name as one of its columns. */
const OF_A_TABLE = /^(?:an? |the )?`?(?:data[ .]?(?:frame|table)|tibble)\b/i;
const SECTION = /^(description|details|format|summary|overview|references?|content|context)$/i;
/** A row of a table of statistics. */
const FIGURES = /^[\d.%| ]+$/;
/** Its `title`, `author` and `year` are those of a paper. */
const BIBTEX_ENTRY = /^ *@\w+\{.*?(?:^ *\}|\}\s*\}$)/gms;

/** Finds the columns that a term stands for: one name, several, a range such as `r1-r10`, or a pattern such as `price_*`. */
function resolverOf(names: string[]): Resolve {
  const byKey = Map.groupBy(names, keyOf);
  // A nested field is called by its last part.
  const byEnd = Map.groupBy(names, (name) => keyOf(/\.(\p{L}{2,})$/u.exec(name)?.[1] ?? ""));
  const one = (text: string) => {
    const alike = byKey.get(keyOf(text)) ?? byEnd.get(keyOf(text)) ?? [];
    return names.includes(text) ? [text] : alike.length === 1 && keyOf(text).length > 1 ? alike : [];
  };
  const range = (text: string) => {
    const [, first = "", last = ""] =
      /^(.+?)(?:,? *(?:\.{2,}|…),? *| +(?:to|through) +| *[-–:] *)(.+)$/.exec(text) ?? [];
    const [, stem, from] = /^(.*?)(\d+)$/.exec(keyOf(first)) ?? [];
    const to = stem && (keyOf(last).startsWith(stem) ? keyOf(last).slice(stem.length) : last);
    const numberOf = (name: string) => (stem && keyOf(name).startsWith(stem) ? keyOf(name).slice(stem.length) : "");
    return names.filter((name) => numberOf(name) && +numberOf(name) >= Number(from) && +numberOf(name) <= Number(to));
  };
  const pattern = (text: string) => {
    const [, stem, separated] = /^(\S{2,}?)([._])?(?:[ijknxzXN*#]|<\w+>|\{\w+\})$/.exec(text) ?? [];
    const rest = separated ? /^[._]./ : /^[._]?\d+$/;
    const found = stem ? names.filter((name) => name.startsWith(stem) && rest.test(name.slice(stem.length))) : [];
    return found.length > 1 ? found : [];
  };
  const any = (text: string) => [one, range, pattern].map((find) => find(text)).find(({ length }) => length > 0) ?? [];
  return (term) => {
    if (term.length > LONGEST_TERM) return [];
    const bare = term.replace(/\*\*|[`"'\\]|:$/g, "").trim();
    for (const text of [bare, bare.replace(/\s*[([][^()]*[)\]]$/, "")]) {
      const whole = any(text);
      if (whole.length > 0) return whole;
      const parts = text.split(/\s*[,/&]\s*(?:and )?|\s+and\s+/).map(any);
      if (parts.every(({ length }) => length > 0)) return parts.flat();
    }
    return [];
  };
}

const isItem = (paragraph: string) => /\S/.test(MARKER.exec(paragraph)?.[0] ?? "");

/** A term on a line of its own or as a heading, with its meaning below it. */
function definitions({ heading, paragraphs }: Section, resolve: Resolve): Entry[] {
  const entries = paragraphs.flatMap((paragraph, at) => {
    const withItems = (meaning: string, later: string[]) => {
      const end = later.findIndex((each) => !/^\s+[-*] /.test(each));
      return [meaning, ...later.slice(0, end < 0 ? undefined : end)].join("\n");
    };
    const [, term, meaning = ""] = DEFINITION.exec(paragraph) ?? /^(\S[^\n]*)\n((?: {2}|\t).*)/s.exec(paragraph) ?? [];
    if (term) return [{ term, line: meaning && withItems(meaning, isItem(term) ? [] : paragraphs.slice(at + 1)) }];
    // With no mark between them, a paragraph is a term's meaning only if it cannot be the list's next entry.
    const [next = "", ...later] = paragraphs.slice(at + 1);
    if (resolve(paragraph).length === 0 || DEFINITION.test(next)) return [];
    if (resolve(next).length > 0 || resolve(paragraphs[at - 1] ?? "").length > 0) return [];
    if (!isItem(paragraph)) return [{ term: paragraph, line: withItems(next, later) }];
    return next.search(/\S/) > paragraph.search(/\S/) ? [{ term: paragraph, line: next }] : [];
  });
  // A heading that is only the last word of a name is the card's own, as `Description` is beside `Region.Description`.
  const isOwn =
    CARD_FIELD.test(`${heading}:`) ||
    (SECTION.test(heading) && resolve(heading).some((name) => keyOf(name) !== keyOf(heading)));
  return isOwn ? entries : [...entries, { term: heading, line: paragraphs[0] ?? "" }];
}

function tableRows({ paragraphs }: Section, resolve: Resolve): Entry[] {
  return paragraphs.flatMap((paragraph) => {
    const rows = paragraph
      .replace(/(?<=\|.*)\n(?!.*\|)/g, " ")
      // A row with no first cell continues the one above it.
      .replace(/\n\| +(?=[^|\n]*$)/gm, " ")
      .split("\n")
      .filter((row) => row.includes("|") && /[^-|: ]/.test(row))
      .map((row) => row.split(/(?<!\\)\|/).map((cell) => cell.trim()));
    const isHeader = (cell: string) => /^\W*(description|meaning|definition|explanation)\W*$/i.test(cell);
    const described = rows[0]?.findIndex(isHeader) ?? -1;
    // The names are all in one column. A name in another is part of what is said of something else.
    const counts = [0, 1, 2].map((at) => rows.filter((cells) => resolve(cells[at] ?? "").length > 0).length);
    const at = counts.indexOf(Math.max(...counts));
    return rows.slice(described < 0 ? 0 : 1).map((cells) => {
      const [longest = ""] = cells
        .slice(at + 1)
        .filter((cell) => tidy(cell))
        .toSorted((a, b) => b.length - a.length);
      return { term: cells[at] ?? "", line: cells[described] ?? longest };
    });
  });
}

/** `name: meaning` and its like, as a bullet, a numbered item or a bare line. Lines that are further in continue it. */
function items({ paragraphs }: Section, resolve: Resolve): Entry[] {
  const entries: Entry[] = [];
  for (const paragraph of paragraphs) {
    if (resolve(DEFINITION.exec(paragraph)?.[1] ?? "").length > 0) continue;
    let open: { entry: Entry; margin: number; isMarked: boolean } | undefined;
    for (const line of paragraph.split("\n")) {
      const marker = MARKER.exec(line)?.[0] ?? "";
      const [text, margin, isMarked] = [line.slice(marker.length), line.search(/\S/), /\S/.test(marker)];
      // In running prose, only a clear mark tells a term from a sentence that starts with a column's name.
      const cut = [...text.slice(0, LONGEST_TERM).matchAll(SEPARATOR)].findLast(
        ({ 0: mark, index }) =>
          (/[-:=–—\t]| {2}/.test(mark) || (isMarked && (/[.,]/.test(mark) || /^[`*]/.test(text)))) &&
          // Two spaces after a full stop only end a sentence.
          (isMarked || !/^\p{Ll}+\. {2}\p{Lu}/u.test(text)) &&
          !/[:=]\s|\s[-–—]/.test(text.slice(0, index).replace(/\(.*\)/, "")) &&
          resolve(text.slice(0, index)).length > 0,
      );
      if (cut && (isMarked || !CARD_FIELD.test(text))) {
        const entry = {
          term: text.slice(0, cut.index),
          line: text.slice(cut.index + cut[0].length).replace(/^\*\*/, ""),
        };
        entries.push(entry);
        open = { entry, margin, isMarked };
      } else if (open && (margin > open.margin || (open.isMarked && !isMarked))) open.entry.line += `\n${line}`;
      else open = undefined;
    }
  }
  return entries;
}

/** `a (its meaning), b and c (theirs)`, and `a is its meaning`. */
function sentences({ paragraphs }: Section, resolve: Resolve): Entry[] {
  const text = paragraphs
    .filter((each) => !DEFINITION.test(each))
    .join("\n\n")
    .replace(/(?<!\n)\n(?![\nA-Z])/g, " ");
  const bracketed = [...text.matchAll(/(?<=([^\n:;()]*)[:,;.] )(?:and )?([^\n:;,()]+?) \(((?:[^()]|\([^()]*\))+)\)/g)]
    // In "a, b, c (x, y and z)" the brackets explain the whole list, not its last name.
    .filter(([, before = "", , line = ""]) => !(/, .+ and /.test(line) && resolve(before.split(", ").at(-1) ?? "")[0]));
  const stated = text.matchAll(/(?<=()(?:^|[,;.] ))(?:and )?([^\s,;]+) is ((?:[^,;.(\n]|\.\d|\([^()]*\))+)/gm);
  return [...bracketed, ...stated].map(([, , term = "", line = ""]) => ({ term, line }));
}

/** Any object in the front matter that has a name and a description. */
function frontMatterEntries(text: string): Entry[] {
  const entries: Entry[] = [];
  const collect = (_: unknown, value: unknown) => {
    const { name, description } = Object(value);
    if (typeof name === "string" && typeof description === "string") entries.push({ term: name, line: description });
    return value;
  };
  try {
    parse(frontMatterOf(text), collect, { logLevel: "error" });
  } catch {
    // Front matter that is not YAML describes no column.
  }
  return entries;
}

function tidy(line: string): string {
  const plain = plainText(line.replace(/\s*\n\s*(?:[-*]|--) +/g, "; "))
    .replace(/([.:]);/g, "$1")
    .replace(/^`(factor|character|integer|numeric|logical)`/, "$1")
    .replace(/^: /, "")
    .replace(STORAGE_WORDS, "")
    .replace(/^(?:an? )?(?:\w+ )?factor (?:with|consisting of) \d+ levels(?:\.?$| giving )/i, "")
    .replace(/^(?:an? )?(?:\w+ )?factor with levels:?/i, "one of")
    .replace(/[,.;:] an? \w+ vector\.?$/, "")
    .replace(/[.,;:]$/, "");
  const end = plain.length > LONGEST_LINE ? plain.lastIndexOf(". ", LONGEST_LINE) : -1;
  return /[\p{L}\p{N}]/u.test(plain) ? clip(end > 0 ? plain.slice(0, end) : plain, LONGEST_LINE) : "";
}

/** What a card says that each of these columns holds. Where it says so in several layouts, the fullest one is believed. */
export function columnLines(text: string, names: string[]): Map<string, string> {
  const resolve = resolverOf(names);
  const sections = sectionsOf(text.replace(BIBTEX_ENTRY, ""));
  const layouts = [definitions, tableRows, items, sentences]
    .map((entriesIn) => sections.flatMap((section) => entriesIn(section, resolve)))
    .concat([frontMatterEntries(text)])
    .map((entries) => {
      const found = entries.map(({ term, line }) => ({ columns: resolve(term), line }));
      const lines = new Map<string, string>();
      // A line of its own says more of a column than one that it shares.
      for (const { columns, line } of found.toSorted((a, b) => a.columns.length - b.columns.length))
        for (const name of columns) if (!lines.has(name)) lines.set(name, tidy(line));
      return lines;
    });
  const isRestOfHeader = (name: string, line: string) => {
    const words = line.split(" ");
    return words.length > 1 && words.every((word) => word !== name && names.includes(word));
  };
  const isMeaning = (name: string, line: string) =>
    line !== "" &&
    !OF_A_TABLE.test(line) &&
    !FIGURES.test(line) &&
    !isRestOfHeader(name, line) &&
    !names.some((other) => other !== name && [other, `\`${other}\``].includes(line)) &&
    // What starts with two more names is the rest of a list of them.
    !names.some((other) => line.startsWith(`\`${other}\`, \``));
  const lines = new Map<string, string>();
  for (const layout of layouts.toSorted((a, b) => b.size - a.size))
    for (const [name, line] of layout) if (!lines.has(name) && isMeaning(name, line)) lines.set(name, line);
  return lines;
}
