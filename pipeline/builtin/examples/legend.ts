// What a card says that a label's codes stand for, as in "0 = negative, 1 = positive" or a table of the two.

import type { Column, Table } from "../../../intake/types.ts";
import { mentions } from "../card.ts";

const ENTRY =
  /(?<![\p{L}\p{N}.,/_=-])(-?\d{1,2})[`*"']*[ \t]*(?:[-=]>|[=:|→–—-]|for\b)[ \t]*[`*"']*(\p{L}[\p{L}\p{M} /'-]{0,40})/gu;
/** In characters, between two entries of one list, and before the first. */
const MOST_GAP = 150;
const INTRODUCTION = 200;
const OF_LABELS = /label|class|categor/i;

const codesOf = ({ top, distinct }: Column) =>
  distinct > top.length ? undefined : String(top.map(({ value }) => Number(value)).sort());

/** Undefined unless just one list has exactly the label's codes, and can be of no other column. */
export function legendInCard(text: string, label: Column, { columns }: Table): string | undefined {
  const lists: { introduction: string; end: number; names: Map<number, string> }[] = [];
  for (const { 0: entry, 1: code, 2: name = "", index } of text.matchAll(ENTRY)) {
    let list = lists.at(-1);
    if (!list || index - list.end > MOST_GAP || list.names.has(Number(code))) {
      const introduction = text.slice(Math.max(list?.end ?? 0, index - INTRODUCTION), index);
      list = { introduction, end: 0, names: new Map() };
      lists.push(list);
    }
    list.names.set(Number(code), name.replace(/( and| or)?[ /'-]*$/, ""));
    list.end = index + entry.length;
  }
  const isOnly = columns.filter((column) => codesOf(column) === codesOf(label)).length === 1;
  const legends = new Set(
    lists
      .filter(({ names }) => String([...names.keys()].sort()) === codesOf(label))
      .filter(({ introduction }) => isOnly && (mentions(introduction, label.name) || OF_LABELS.test(introduction)))
      .map(({ names }) => [...names].map((entry) => entry.join(" ")).join(", ")),
  );
  return legends.size === 1 ? [...legends][0] : undefined;
}
