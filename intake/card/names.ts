import { freeName, wordsOf } from "../names.ts";

const INTRODUCTION =
  /\b(?:columns?|fields|attributes|variables|features)\b[^:\n.]{0,40}:[ \t]*(\S(?:.|\n(?![A-Z\n#*-]))*)/gi;
/** Words at which a phrase stops naming a column and starts explaining it. */
const EXPLAINING = /^(in|separated|with|as|which|that|from|for|at|on|by|is|are)$/;
const MOST_WORDS = 4;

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

/** Items numbered from 1. A UCI card numbers its sections too, at another indentation. */
function numberedLists(text: string): string[][] {
  const lists: { indent: number; items: string[] }[] = [];
  for (const [, margin = "", number = "", item = ""] of text.matchAll(
    /^([ \t]*)(?:-- *)?(\d+)(?:[.):]| -)[ \t]+(\S.*)$/gm,
  )) {
    const open = lists.findLast(
      ({ indent, items }) => items.length === Number(number) - 1 && Math.abs(indent - margin.length) <= 1,
    );
    if (number === "1") lists.push({ indent: margin.length, items: [item] });
    else open?.items.push(item);
  }
  const introduced = (first: string) =>
    /column|field|attribute|variable|feature/i.test(text.slice(0, text.indexOf(first)).slice(-400));
  return lists.map(({ items }) => items).filter(([first = ""]) => introduced(first));
}

/** Bullets, or the first cells of a Markdown table, under a line that speaks of columns. */
function blockLists(text: string): string[][] {
  const bullets = [...text.matchAll(/(?:column|field|attribute|variable|feature).*\n\s*?((?:^[ \t]*[-*] .*\n?)+)/gim)];
  const tables = [
    ...text.matchAll(/^\| *(?:column|field|attribute|variable|feature|name).*\n\|[-:| ]+\n((?:\|.*\n?)+)/gim),
  ];
  return [...bullets, ...tables].map(([, block = ""]) =>
    [...block.matchAll(/^[ \t]*[-*|] *([^|\n]*)/gm)].map(([, item = ""]) => item),
  );
}

/** The C4.5 format declares each attribute as `name: values.` and leaves out the class, which comes last. */
function declaredLists(text: string): string[][] {
  const names = [...text.matchAll(/^([^\s|:][^:\n]*):[ \t]*(?:continuous|ignore|[^\n]*,[^\n]*)\.[ \t]*$/gm)].map(
    ([, name = ""]) => name,
  );
  return /:[ \t]*continuous\./.test(text) ? [names, [...names, "class"]] : [];
}

/** The column names that a card lists, if it has exactly one list of that length. */
export function columnNamesIn(text: string, count: number): string[] | undefined {
  for (const listsIn of [declaredLists, sentenceLists, numberedLists, blockLists]) {
    const lists = listsIn(text)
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
