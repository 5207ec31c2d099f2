// Gathers files into sets that come from one source, by their names and by pairs that look alike. No set may grow so large
// that a split could not have its class on both sides.

import { withoutAdditions } from "../../intake/annotations/sources.ts";
import { MEDIA, MEDIA_KINDS } from "../../intake/media/kinds.ts";
import { stemOf } from "../../intake/names.ts";

export interface SourceFile {
  /** Its paths in the dataset: several, if it has exact copies. */
  names: string[];
  /** "" where the target has no classes. */
  label: string;
}

/** Two files that look alike, from 0 to 1. */
export interface Pair {
  files: number[];
  likeness: number;
}

/** Pictures that are less alike may be so by chance, and would chain into large sets. */
const COPY_LIKENESS = 0.65;
const MOST_OF_ALL_FILES = 0.25;
/** The most that one set may hold of any class, by how sure it is that its files belong together. */
export const MOST_SHARE = { sure: 0.7, likely: 1 / 3, doubtful: 0.05 };
/** So many numbered starts side by side count people or recordings. Fewer may be batches. */
const MANY_STARTS = 8;
/** A smaller class may lie within a set that is mostly of other classes. */
const SMALL_CLASS = 20;
const FEW_FILES = 5;

export interface Kin {
  /** Makes one set of these files' sets, unless that would be too large. Gives whether it did. */
  join(files: number[], mostShare: number): boolean;
  /** Makes one set whatever its size. */
  force(files: number[]): void;
  /** The same number for all the files of a set. */
  setOf(file: number): number;
}

export function openKin(files: SourceFile[]): Kin {
  const parents = files.map((_, file) => file);
  const classSizes = new Map(
    [...Map.groupBy(files, ({ label }) => label)].map(([label, { length }]) => [label, length]),
  );
  const counts = new Map<number, Map<string, number>>();
  function setOf(file: number): number {
    let set = file;
    while (parents[set] !== set) set = parents[set] as number;
    parents[file] = set;
    return set;
  }
  function merge(members: number[], fits: (held: Map<string, number>) => boolean): boolean {
    const sets = [...new Set(members.map(setOf))].sort((a, b) => a - b);
    const held = new Map<string, number>();
    for (const set of sets.length > 1 ? sets : []) {
      for (const [label, count] of counts.get(set) ?? [[files[set]?.label ?? "", 1] as const])
        held.set(label, (held.get(label) ?? 0) + count);
    }
    if (sets.length < 2 || !fits(held)) return sets.length < 2;
    for (const set of sets) {
      parents[set] = sets[0] as number;
      counts.delete(set);
    }
    counts.set(sets[0] as number, held);
    return true;
  }
  function isWithin(held: Map<string, number>, mostShare: number): boolean {
    const size = [...held.values()].reduce((total, count) => total + count, 0);
    const fits = ([label, count]: [string, number]) => {
      const all = classSizes.get(label) ?? 0;
      return (
        count <= Math.max(mostShare * all, Math.min(all / 2, FEW_FILES)) || (all < SMALL_CLASS && count <= size / 2)
      );
    };
    return size <= MOST_OF_ALL_FILES * files.length && [...held].every(fits);
  }
  return {
    setOf,
    join: (members, mostShare) => merge(members, (held) => isWithin(held, mostShare)),
    force: (members) => void merge(members, () => true),
  };
}

/** Takes the likest pairs first. A faint likeness counts only within a class. */
export function joinByLooks(files: SourceFile[], kin: Kin, pairs: Pair[]): void {
  for (const { files: pair, likeness } of pairs) {
    if (likeness >= COPY_LIKENESS) kin.join(pair, MOST_SHARE.likely);
    else if (new Set(pair.map((file) => files[file]?.label)).size === 1) kin.join(pair, MOST_SHARE.doubtful);
  }
}

/** The pieces of talk.mp3 are often called talk.mp3_1.wav and so on. */
const isExtension = (part: string) => MEDIA_KINDS.some((kind) => MEDIA[kind].extensions?.test(part.toLowerCase()));

/** Joins the files whose names start alike, by the shortest start that is not too common: `scene7` of `scene7_0_512`. */
export function joinByNames(files: SourceFile[], kin: Kin): void {
  const all = files.flatMap(({ names }, file) =>
    names
      .map(stemOf)
      .map((stem) => ({ file, stem, parts: withoutAdditions(stem).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [] })),
  );
  function descend(named: typeof all, depth: number): void {
    const starts = Map.groupBy(named, ({ parts }) => parts[depth]);
    for (const [part, alike] of starts) {
      // Each folder may have a 1.jpg of its own.
      if (part === undefined || alike.every(({ stem }) => stem === alike[0]?.stem)) continue;
      // A start without a number is more often a camera's or a search engine's prefix than a person.
      const isNumbered = /\d/.test(alike[0]?.parts.slice(0, depth + 1).join() ?? "");
      const members = alike.map(({ file }) => file);
      const namesFile = alike.every(({ parts }) => parts.slice(depth + 1, depth + 2).some(isExtension));
      const certainty =
        namesFile || (isNumbered && starts.size >= MANY_STARTS) ? "sure" : isNumbered ? "likely" : "doubtful";
      if (!kin.join(members, MOST_SHARE[certainty])) descend(alike, depth + 1);
    }
  }
  descend(all, 0);
}
