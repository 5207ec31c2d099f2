// Works out what each of a collection's folders stands for: a class, a split, a shard, or the files that have no label.

import { counted } from "../../runtime/figures.ts";
import { mean } from "../../runtime/statistics.ts";
import { pathPatternIn } from "../card/names.ts";
import { extensionOf, isSplitWord, isSubjectName, wordsOf } from "../names.ts";
import { type ReadRules, readsSince } from "../options.ts";
import { partitionOf } from "../tables/partitions.ts";
import { listed, quoted } from "../wording.ts";
import type { Collection } from "./collect.ts";
import { foldersOf, isSplitFolder } from "./path-columns.ts";

const UNLABELLED = /^(unsup(ervised)?|unlabell?ed|unannotated|(no|without) ?labels?)( (data|set|images|files))?$/;
const TO_PREDICT = /^((seg|to|single) )?(pred|predict|predictions?|inference)$/;
const SHARD = /^(shard|part|chunk|batch|images?|data)$/;
/** A class that is too large for one upload comes as cat-part1 and cat-part2. */
const PIECE_OF_CLASS = /(?<=\p{L})[-_ ]+(part|batch|shard|chunk)[-_ ]?\d+$/iu;
const NUMBERED_SET = /^(data[-_ ]?|sub)set[-_ ]?\d+$/i;
/** Files that lie right in group00041, or in its 00041, are sorted by a serial number and not by a class. */
const SERIAL_BATCH = /(?:^|\/)(?:group|batch|lot|run|roll)[-_ ]?(\d{4,})(?:\/\1)?$/i;
/** What a project calls the forms in which it keeps the same examples. */
const VERSION =
  /^(raw|orig(inal)?s?|resized|(pre)?processed|clean(ed)?|crop(ped|s)?|segment(ed|s)|chunks|trimmed|rotated|flipped|mirrored|gr[ae]y(scale)?|split|all|full|final|extra|copy|backup|data(sets?)?|images?|audio|wavs?|mp3|flac|jpe?g|png)$/;

/** A folder that holds files, by its split and the other folders on the way to it. */
interface Place {
  path: string;
  split?: string;
  levels: string[];
  isInShard: boolean;
}

const distinct = (values: (string | undefined)[]) => [...new Set(values)];
const withoutNumbers = (folder: string) => wordsOf(folder.replace(/\d+/g, " ")).join(" ");
const areNumbered = (folders: string[]) =>
  folders.every((folder) => /\d/.test(folder)) && distinct(folders.map(withoutNumbers)).length === 1;

/** Gives the collection the folders that tell about each file, in place of those that it lies in. */
export function readFolders(collection: Collection, cardText: string, rules: ReadRules): Collection {
  const { files, sidecars = [] } = collection;
  const folderOf = (file: string) => foldersOf(file).join("/");
  const paths = [...new Set(files.map(({ name }) => folderOf(name)))];
  const endInShards = sidecars.length > 0 && areCounted(paths);
  const plain = readsSince(rules, 3) ? withSplitsApart(paths) : paths;
  const places = paths.map((path, at) => ({ ...placeOf(plain[at] as string, endInShards, rules), path }));
  const unlabelled = new Set(findUnlabelled(places));
  for (const place of unlabelled) place.levels = [];
  const isNamedByCard = pathPatternIn(cardText, extensionOf(files[0]?.name ?? "")).folders.length > 1;
  const labelled = places.filter(({ levels }) => levels.length > 0);
  const shared = qualifyClasses(labelled, isNamedByCard, rules);

  const folders = new Map(places.map(({ path, split, levels }) => [path, split ? [split, ...levels] : levels]));
  const bare = new Set([...unlabelled].map(({ path }) => path));
  const count = files.filter(({ name }) => bare.has(folderOf(name))).length;
  const shards = places.filter(({ isInShard }) => isInShard).map(({ path }) => `${path}/`);
  const notes = [
    shards.length > 1 && `Took the numbered folders in ${listed(shards, 2)} for shards, and not for classes.`,
    count > 0 && `Gave no label to the ${counted(count, "file")} in ${listed([...bare].map((path) => `${path}/`))}.`,
    shared !== undefined && `Named each class after its parent folder too, since ${quoted(shared)} lies under several.`,
  ].filter((note) => note !== false);
  return {
    ...collection,
    files: files.map((file) => ({ ...file, folders: folders.get(folderOf(file.name)) })),
    notes,
  };
}

/** Whether the folders are 00000, 00001 and so on, as WebDataset numbers its shards. */
function areCounted(paths: string[]): boolean {
  return paths.every((path) => /(^|[-_./])0\d{3,}$/.test(path)) && paths.some((path) => /(^|\D)0{3,}[01]$/.test(path));
}

/** flowers_train beside flowers_test is flowers/train. By itself, goods_train is a class. */
function withSplitsApart(paths: string[]): string[] {
  const restOf = (folder: string) =>
    wordsOf(folder)
      .filter((word) => !isSplitWord(word))
      .join("_");
  const splitOf = (folder: string) => wordsOf(folder).find(isSplitWord);
  const worded = paths.flatMap((path) => path.split("/")).filter((folder) => splitOf(folder) && !isSplitFolder(folder));
  const families = [...Map.groupBy(worded, restOf).values()];
  const sides = new Set(families.filter((alike) => distinct(alike.map(splitOf)).length > 1).flat());
  // A shard or a partition is named by more than words.
  const isSide = (folder: string) => sides.has(folder) && !/[\d=]/.test(folder) && restOf(folder) !== "";
  return paths.map((path) =>
    path.replace(/[^/]+/g, (folder) => (isSide(folder) ? `${restOf(folder)}/${splitOf(folder)}` : folder)),
  );
}

/** A shard's folder says at most which split it is of. */
function placeOf(path: string, endsInShard: boolean, rules: ReadRules): Omit<Place, "path"> {
  const unbatched = readsSince(rules, 3) ? path.replace(SERIAL_BATCH, "") : path;
  const written = unbatched === "" ? [] : unbatched.split("/");
  let isInShard = unbatched !== path;
  const folders = written.flatMap((folder, level) => {
    const words = withoutNumbers(folder).split(" ");
    const isNamedShard =
      /\d/.test(folder) && words.every((word) => SHARD.test(word) || isSplitWord(word) || word === "of");
    const isPadded = /\D0\d{2,}(\D|$)/.test(folder) || words.includes("shard");
    if (
      (isNamedShard && isPadded) ||
      NUMBERED_SET.test(folder) ||
      (endsInShard && level === path.split("/").length - 1)
    ) {
      isInShard = true;
      return words.filter(isSplitWord);
    }
    return partitionOf(folder)?.[1] ?? (readsSince(rules, 3) ? folder.replace(PIECE_OF_CLASS, "") : folder);
  });
  const levels = folders.filter((folder) => !isSplitFolder(folder));
  return { split: folders.find(isSplitFolder), levels, isInShard };
}

function findUnlabelled(places: Place[]): Place[] {
  const says = ({ levels }: Place, pattern: RegExp) => levels.some((folder) => pattern.test(wordsOf(folder).join(" ")));
  const bySplit = Map.groupBy(places, ({ split }) => split);
  const [sorted = []] = [...bySplit.values()].sort((a, b) => b.length - a.length);
  const classes = new Set(sorted.map(({ levels }) => levels.at(-1)));
  const found = places.filter((place) => {
    // Underscores around a name set a folder apart from the classes, as in _background_noise_.
    if (says(place, UNLABELLED) || /^_.+_$/.test(place.levels.at(-1) ?? "")) return true;
    if (sorted.length < 2 || sorted[0]?.split === undefined || place.levels.length === 0) return false;
    if (place.split === undefined) return says(place, TO_PREDICT);
    // Loaders want a class folder, so people put all their test files in one, such as test/unknown.
    return /test/i.test(place.split) && bySplit.get(place.split)?.length === 1 && !classes.has(place.levels.at(-1));
  });
  return found.length < places.length ? found : [];
}

/**
 * Where one parent holds all the names of the `last` level, the two say separate things, as a speaker and a word do. If
 * either only names a version, such as raw or resized, it is dropped. Gives whether the places are such.
 */
function uncross(places: Place[], last: number): boolean {
  const nameOf = ({ levels }: Place) => levels[last] ?? "";
  const parentOf = (place: Place) => place.levels.slice(0, last).filter((folder) => folder !== nameOf(place));
  const foldedOf = (place: Place) => nameOf(place).toLowerCase();
  const names = new Set(places.map(foldedOf));
  const families = [...Map.groupBy(places, (place) => parentOf(place).join("/")).values()];
  if (!families.some((held) => distinct(held.map(foldedOf)).length === names.size)) return false;
  const parents = families.map(([place]) => parentOf(place as Place));
  const isOwn = (folder: string) => !parents.every((parent) => parent.includes(folder));
  const isVersion = (text: string) => Number(text === "" || wordsOf(text).some((word) => VERSION.test(word)));
  const above = mean(parents.map((parent) => isVersion(parent.filter(isOwn).join("/"))));
  const below = mean([...names].map(isVersion));
  for (const place of places) {
    const [parent, name] = [parentOf(place).filter(isOwn).join("/"), nameOf(place)];
    place.levels = Math.max(above, below) < 0.5 ? [parent, name] : [below > above ? parent : name];
  }
  return true;
}

/**
 * Makes each place's last level its whole class. Beside apple/scab and grape/rot, apple/healthy and grape/healthy are two
 * classes, but fold1/dog and fold2/dog are one. Gives a name that lay under several parents, if that changed the classes.
 */
function qualifyClasses(places: Place[], isNamedByCard: boolean, rules: ReadRules): string | undefined {
  const depth = places.reduce((most, { levels }) => Math.max(most, levels.length), 0);
  // Beside defects/dent, good/ is a class although it lies higher.
  for (const { levels } of places) while (levels.length < depth) levels.push(levels.at(-1) ?? "");
  const at = (level: number) => places.map(({ levels }) => levels[level] ?? "");
  const varying = [...Array(depth).keys()].filter((level) => distinct(at(level)).length > 1);
  const last = varying.pop();
  if (last === undefined) return undefined;
  const isSerial = areNumbered(at(last));
  const isBatch = (folders: string[]) => {
    const stem = withoutNumbers(folders[0] ?? "");
    return areNumbered(folders) && (!isSerial || stem === "fold" || SHARD.test(stem) || isSubjectName(stem));
  };
  const parents = varying.filter((level) => !isBatch(at(level)));
  const classOf = ({ levels }: Place) => distinct([...parents, last].map((level) => levels[level])).join("/");
  const [shared] =
    [...Map.groupBy(places, ({ levels }) => levels[last])].find(
      ([, alike]) => distinct(alike.map(classOf)).length > 1,
    ) ?? [];
  if (shared === undefined || (isNamedByCard && !isSerial)) return undefined;
  if (!isSerial && readsSince(rules, 3) && uncross(places, last)) return undefined;
  // A word such as "healthy" means something by itself and stays a column. "character01" does not.
  for (const place of places) place.levels = [...place.levels.slice(0, isSerial ? last : last + 1), classOf(place)];
  return shared;
}
