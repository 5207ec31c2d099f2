// A repository may keep several sets of files of one kind: its examples, the same examples split or sorted in another way, a
// second dataset, a README's pictures. Folders that lie side by side are a family, and families are of one set if they lie
// near each other or share classes, and their files are about as large and are no copies.

import { basename, dirname } from "node:path";
import { wordsOf } from "../names.ts";
import type { DataFile, Skipped } from "../readers/reader.ts";
import { hashAll } from "./hashes.ts";
import { foldersOf, isSplitFolder } from "./path-columns.ts";

/** What a project calls the folders of its own pictures and sounds. A large one may hold examples all the same. */
const OWN =
  /^(docs?|fig(ure)?s?|assets|static|screenshots?|plots?|results?|outputs?|examples?|samples?|demos?|im(age|g)s?|media|readme.*)$/i;
/** A word in the name of a folder that a program has filled. */
const PRODUCT = /^(outputs?|results?|plots|figures|screenshots|predictions|visuali[sz]ations?|checkpoints|generated)$/;
/** A folder that holds a whole dataset, so that what lies beside it is no further class. */
const CONTAINER = /data|corpus|image|audio|wav/i;
const MASKS = /mask|label|annot|ground|(?<![a-z])gt(?![a-z])/i;
/** How far the sizes of two families' files lie apart, if they are of different things. */
const SIZE_GAP = 2;
/** With fewer files, a set beside a larger one only illustrates it. */
const LEAST_FILES = 50;
/** Of the files. A smaller family is some stray folders, and not the dataset's classes. */
const LEAST_SHARE = 0.01;
const ASIDE = "It lies apart from the class folders. To read it, name its own folder as the dataset.";
const COPY = "Another folder of its class holds the same file.";

interface Family {
  /** The folder above, without its splits. */
  parent: string;
  /** The files of each folder, by its name. */
  classes: Map<string, DataFile[]>;
  files: DataFile[];
  /** The path of the folder that holds its splits, if those lie above its classes. */
  split?: string;
}

const isSplit = ({ name }: DataFile) => foldersOf(name).some(isSplitFolder);
const placeOf = ({ name }: DataFile) =>
  foldersOf(name)
    .filter((folder) => !isSplitFolder(folder))
    .join("/");
const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(share * values.length)] ?? 0;
const usualCount = ({ classes }: Family) =>
  quantile(
    [...classes.values()].map(({ length }) => length),
    0.5,
  );
const isProduct = ({ parent }: Family) => wordsOf(parent).some((word) => PRODUCT.test(word));

function splitAbove(files: DataFile[]): string | undefined {
  const folders = foldersOf(files[0]?.name ?? "");
  const level = folders.findIndex(isSplitFolder);
  return level >= 0 && level < folders.length - 1 ? folders.slice(0, level).join("/") : undefined;
}

/** The largest first. Of two that are about as large, the one that its publisher has split. */
function familiesOf(files: DataFile[]): Family[] {
  const weight = (family: Family) => family.files.length * (family.files.some(isSplit) ? 1.25 : 1);
  return [...Map.groupBy(files, (file) => dirname(placeOf(file)))]
    .map(([parent, held]) => ({
      parent,
      files: held,
      split: splitAbove(held),
      classes: Map.groupBy(held, (file) => basename(placeOf(file))),
    }))
    .sort((a, b) => weight(b) - weight(a));
}

function sharesClasses(one: Family, other: Family): boolean {
  return [...one.classes.keys()].filter((name) => other.classes.has(name)).length > one.classes.size / 2;
}

function areAsLarge(one: Family, other: Family): boolean {
  const size = ({ files }: Family, share: number) =>
    quantile(
      files.map(({ bytes }) => bytes),
      share,
    );
  return SIZE_GAP * size(one, 0.75) >= size(other, 0.25) && SIZE_GAP * size(other, 0.75) >= size(one, 0.25);
}

/** Whether `family` goes on with the classes of `known`, as grape/rot does beside apple/scab, or good/ beside defects/dent. */
function continues(family: Family, known: Family): boolean {
  const isBelow = family.parent !== "." && dirname(family.parent) === known.parent;
  const isOpen = known.parent !== "." && !CONTAINER.test(basename(known.parent));
  const isAbove = isOpen && family.parent === dirname(known.parent);
  const isBeside = isOpen && dirname(family.parent) === dirname(known.parent);
  const isAmple = usualCount(family) >= usualCount(known) / (family.classes.size > 1 ? 10 : 2);
  const isOwn = [...(isAbove ? family.classes.keys() : [basename(family.parent)])].some((name) => OWN.test(name));
  // A publisher who splits a set splits all its classes.
  const isNear = (isBelow || isAbove || isBeside) && !isOwn && family.files.some(isSplit) === known.files.some(isSplit);
  return isAmple && (isNear || sharesClasses(family, known)) && !isProduct(family);
}

/** Whether most of a family's files have the content of one of `others`. */
async function repeats({ files }: Family, others: DataFile[]): Promise<boolean> {
  const sizes = new Set(others.map(({ bytes }) => bytes));
  if (files.filter(({ bytes }) => sizes.has(bytes)).length <= files.length / 2) return false;
  const known = new Set(await hashAll(others));
  return (await hashAll(files)).filter((hash) => known.has(hash)).length > files.length / 2;
}

/** The files that lie in no split although the same class of a split holds them. */
async function unsplitCopies(files: DataFile[]): Promise<DataFile[]> {
  const { split = [], loose = [] } = Object.groupBy(files, (file) => (isSplit(file) ? "split" : "loose"));
  if (split.length === 0 || loose.length === 0) return [];
  await hashAll(files);
  const keyOf = (file: DataFile) => `${basename(placeOf(file))} ${file.sha256}`;
  const known = new Set(split.map(keyOf));
  return loose.filter((file) => known.has(keyOf(file)));
}

/** A few pictures in a folder such as docs/, among the class folders. */
function illustrationsIn(family: Family): DataFile[] {
  const few = usualCount(family) / 2;
  return [...family.classes].flatMap(([name, held]) =>
    OWN.test(name) && held.length < few && !held.some(isSplit) ? held : [],
  );
}

/** Takes the first of `left`, and those that belong with it, out of that list. Gives their files, and the copies of them. */
async function takeSet(left: Family[]): Promise<{ files: DataFile[]; copies: DataFile[] }> {
  const set = left.splice(0, 1);
  const copies: DataFile[] = [];
  for (const known of set) {
    for (const family of [...left]) {
      // Where a table's or a reader's files lie directly in a split, or are masks, nothing need be alike.
      const isBare = [...family.classes].every(
        ([name, held]) => pathOf(family, name) === known.parent && held.every(isSplit),
      );
      const isInSameSplit = family.split !== undefined && family.split === known.split;
      const isTied =
        isBare || (isInSameSplit && !isProduct(family)) || (MASKS.test(family.parent) && sharesClasses(family, known));
      const isCopy = !isTied && (await repeats(family, known.files));
      if (isCopy && sharesClasses(family, known)) for (const file of family.files) copies.push(file);
      else if (isTied || (!isCopy && continues(family, known) && areAsLarge(family, known))) set.push(family);
      else continue;
      left.splice(left.indexOf(family), 1);
    }
  }
  return { files: set.flatMap(({ files }) => files), copies };
}

const pathOf = ({ parent }: Family, name: string) => (parent === "." ? name || "." : `${parent}/${name}`);

/** Parts files of one kind into sets, the largest first. Each keeps the files' order. */
export async function findSets(all: DataFile[]): Promise<{ sets: DataFile[][]; skipped: Skipped[] }> {
  const reasons = new Map<DataFile, string>();
  const skip = (files: DataFile[], reason: string) => {
    for (const file of files) reasons.set(file, reason);
  };
  const isSorted = (family: Family) => family.classes.size > 1 && family.files.length >= LEAST_SHARE * all.length;
  const found = familiesOf(all).filter(isSorted);
  if (found.length === 0 || found.every(isProduct)) return { sets: [all], skipped: [] };
  for (const family of found) skip(await unsplitCopies(family.files), COPY);
  for (const family of found) skip(illustrationsIn(family), ASIDE);
  const left = familiesOf(all.filter((file) => !reasons.has(file)));
  left.sort((a, b) => Number(isProduct(a)) - Number(isProduct(b)));
  const sets: DataFile[][] = [];
  while (left[0]) {
    const isAside = sets.length > 0 && isProduct(left[0]);
    const { files, copies } = await takeSet(left);
    const held = new Set(files);
    skip(copies, COPY);
    const isFew = files.length < Math.min(LEAST_FILES, sets[0]?.length ?? 0) && !files.some(isSplit);
    if (isAside || isFew) skip(files, ASIDE);
    else sets.push(all.filter((file) => held.has(file)));
  }
  return { sets, skipped: [...reasons].map(([{ name }, reason]) => ({ file: name, reason })) };
}
