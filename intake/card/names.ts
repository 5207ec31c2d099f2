import { freeName, wordsOf } from "../names.ts";
import { CARD_FIELD, frontMatterOf, sectionsOf } from "./sections.ts";

const INTRODUCTION =
  /\b(?:columns?|fields|attributes|variables|features)\b[^:\n.]{0,40}:[ \t]*(\S(?:.|\n(?![A-Z\n#*-]))*)/gi;
/** Words at which a phrase stops naming a column and starts explaining it. */
const EXPLAINING = /^(in|separated|with|as|which|that|from|for|at|on|by|is|are)$/;
const MOST_WORDS = 4;
const MOST_IN_RANGE = 5000;
const OF_COLUMNS = /column|field|attribute|variable|feature/i;
const NUMBERED =
  /^([ \t]*)(?:[-*]+ *)?(?:(?:col(?:umn)?|field|attribute|variable)s? *)?[#([]?(\d+)(?: ?[-–] ?(\d+))?(?:[.):\]]+| -+|(?=\t| {2}))[ \t]+(\S.*)$/gim;
const BLOCK_ITEMS = [
  /^( *)[-*+] +(.+)/gm,
  /^( *)([`*]*\p{L}[^\n:=]{0,40}?(?::|=| [-–—]+) +\S.*)/gmu,
  /^()(\S+)\n+(?=:| {2})/gm,
];
const CLASS_PLACE =
  /\b(first|1st|last) (?:column|attribute|field) (?:is|holds|contains) (?:the )?(?:class|label)|\b(?:class|label) is (?:in )?the (first|last) (?:column|attribute|field)/i;

/** A name as it is written, or a short snake_case name for a phrase. */
function nameFromPhrase(phrase: string): string {
  const bare = (phrase.replace(/[`*"]/g, "").split(/\s*(?:[:(=[]|\s[-–—]+\s|\s{2,}|\t)/)[0] ?? "")
    .trim()
    .replace(/\.$/, "");
  if (!/\s/.test(bare)) return bare;
  const words = wordsOf(bare).filter((word) => !/^(the|an?)$/.test(word));
  const end = words.findIndex((word, index) => index > 0 && EXPLAINING.test(word));
  return words.slice(0, Math.min(end < 0 ? MOST_WORDS : end, MOST_WORDS)).join("_");
}

/** `Columns in order: a, b (a remark, perhaps), c.` */
function sentenceLists(text: string): string[][] {
  return [...text.matchAll(INTRODUCTION)].map(([, rest = ""]) => {
    const sentence = rest.replace(/\([^()]*\)/g, "").split(/\.(?:\s|$)/)[0] ?? "";
    return sentence.replace(/\s+/g, " ").split(/\s*[,;]\s*(?:and )?|\s+and (?=[^,;]*$)/);
  });
}

/** Items numbered from 0 or 1, where `3-5.` stands for three. A UCI card numbers its sections too, at another indentation. */
function numberedLists(text: string): string[][] {
  const lists: { indent: number; next: number; items: string[]; isIntroduced: boolean }[] = [];
  for (const { 0: line, 1: margin = "", 2: from, 3: to = from, 4: item = "", index } of text.matchAll(NUMBERED)) {
    const [first, last] = [Number(from), Number(to)];
    let list = lists.findLast(({ indent, next }) => next === first && Math.abs(indent - margin.length) <= 1);
    if (first === 0 || (first === 1 && list?.items.length !== 1)) {
      const isIntroduced = OF_COLUMNS.test(text.slice(Math.max(0, index - 400), index + line.length - item.length));
      list = { indent: margin.length, next: first, items: [], isIntroduced };
      lists.push(list);
    }
    if (!list || last - first > MOST_IN_RANGE) continue;
    for (let at = first; at <= last; at++)
      list.items.push(first === last ? item : `${nameFromPhrase(item)}_${at - first + 1}`);
    list.next = last + 1;
  }
  return lists.filter(({ isIntroduced }) => isIntroduced).map(({ items }) => items);
}

/** The names in a table whose header speaks of columns. They follow a column of numbers, if it has one. */
function tableLists(text: string): string[][] {
  return [...text.matchAll(/^(.*\|.*)\n[-:| ]+\n((?:.*\|.*\n?)+)/gm)]
    .filter(([, header = ""]) => OF_COLUMNS.test(header) || /\bname\b/i.test(header))
    .map(([, , rows = ""]) =>
      rows
        .trim()
        .split("\n")
        .map((row) => row.split("|").find((cell) => /\p{L}/u.test(cell)) ?? ""),
    );
}

/** After a line that speaks of columns and up to the next heading: bullets, `name: meaning` lines or defined terms. */
function blockLists(text: string): string[][] {
  return sectionsOf(text).flatMap(({ heading, paragraphs }) => {
    const body = paragraphs.join("\n\n");
    const introduction = new RegExp(`^(?!\\s*[-*] ).*(${OF_COLUMNS.source}).*:$`, "gim");
    const starts = [...body.matchAll(introduction)].map(({ 0: line, index }) => index + line.length);
    if (OF_COLUMNS.test(heading) && !paragraphs[0]?.match(introduction)) starts.unshift(0);
    return starts.flatMap((start, at) =>
      BLOCK_ITEMS.map((pattern) => {
        const items = [...body.slice(start, starts[at + 1]).matchAll(pattern)];
        const outermost = items.filter(([, margin]) => margin === items[0]?.[1]).map(([, , item = ""]) => item);
        return outermost.filter((item) => !CARD_FIELD.test(item));
      }),
    );
  });
}

/** The header that the file lacks, on a line of its own; the features of front matter; and ARFF's declarations. */
function literalLists(text: string): string[][] {
  const lines = OF_COLUMNS.test(text)
    ? (text.match(/^[ `]*\p{L}[\w.-]*(?:[,;\t] ?\p{L}[\w.-]*){2,}[ `]*$/gmu) ?? [])
    : [];
  const introduced = lines.filter((line) =>
    /(column|field|header).*\s*(```\w*\s*)?$/i.test(text.slice(0, text.indexOf(line))),
  );
  const features = /^ *features:\n((?: *- name: .*\n(?: +[^\s-].*\n)*)+)/m.exec(frontMatterOf(text))?.[1] ?? "";
  return [
    ...introduced.map((line) => line.trim().split(/[,;\t] ?/)),
    features.match(/(?<=- name: ).*/g) ?? [],
    text.match(/(?<=^@attribute\s+)\S+/gim) ?? [],
  ];
}

/** A list that is one short may leave out the class, if the card says at which end that is. */
function withClass(list: string[], text: string): string[][] {
  const end = CLASS_PLACE.exec(text)?.slice(1).find(Boolean)?.toLowerCase();
  if (!end || list.some((item) => /^\W*(class|label|target)/i.test(item))) return [list];
  return [list, end === "last" ? [...list, "class"] : ["class", ...list]];
}

/** The C4.5 format declares each attribute as `name: values.` and leaves out the class, which comes last. */
function declaredLists(text: string): string[][] {
  const names = [...text.matchAll(/^([^\s|:][^:\n]*):[ \t]*(?:continuous|ignore|[^\n]*,[^\n]*)\.[ \t]*$/gm)].map(
    ([, name = ""]) => name,
  );
  return /:[ \t]*continuous\./.test(text) ? [names, [...names, "class"]] : [];
}

/** The column names that a card lists, if it has exactly one list of that length. */
export function columnNamesIn(card: string, count: number): string[] | undefined {
  const text = card.replaceAll("\r", "");
  for (const listsIn of [declaredLists, literalLists, sentenceLists, numberedLists, tableLists, blockLists]) {
    const lists = listsIn(text)
      .flatMap((list) => (list.length > 1 ? withClass(list, text) : [list]))
      .filter((list) => list.length === count)
      .map((list) => list.map(nameFromPhrase))
      .filter((names) => !names.includes(""));
    if (new Set(lists.map((names) => names.join())).size > 1) return undefined;
    if (lists[0]) return lists[0].reduce<string[]>((names, name) => names.concat(freeName(name, names)), []);
  }
  return undefined;
}

/** What a pattern such as `images/<kind>/<subject>_<take>.png` calls each folder level and each part of the name. */
export function pathPatternIn(text: string, extension: string): { folders: string[]; parts: string[] } {
  const patterns = text.match(/(?:[\w./-]*[<{][^<>{}\n]+[>}])+[\w./*-]*\.\w+/g) ?? [];
  const segments =
    patterns.find((pattern) => pattern.toLowerCase().endsWith(`.${extension}`))?.split(/\/(?![^<{]*[>}])/) ?? [];
  const namesIn = (segment: string) =>
    [...segment.matchAll(/[<{](.*?)[>}]/g)].map(([, phrase = ""]) => nameFromPhrase(phrase));
  return { folders: segments.slice(0, -1).flatMap(namesIn), parts: namesIn(segments.at(-1) ?? "") };
}
