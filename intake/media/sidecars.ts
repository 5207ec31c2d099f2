// Pairs images and clips with the small files that share their names: WebDataset's .cls, .txt and .json, transcripts, and
// YOLO's boxes.

import { basename, dirname } from "node:path";
import { pastLimit } from "../limits.ts";
import { extensionOf, wordsOf } from "../names.ts";
import { parseJson } from "../readers/json.ts";
import { isRecord } from "../readers/json-shapes.ts";
import type { DataFile, ReadContext, Skipped } from "../readers/reader.ts";
import type { FileColumn } from "./path-columns.ts";

/** Files with one ending, such as `cls`, each by the name of the image or clip that it belongs to. */
export interface Sidecars {
  suffix: string;
  byOwner: Map<string, DataFile>;
}

const EXTENSIONS = /^(cls|cls2|class|label|txt|text|caption|lab|transcript|json)$/;
const LEAST_PAIRS = 4;
const MOST_FILES_IN_EXAMPLE = 3;
/** A class, then four or more numbers. */
const BOX = /^\s*\d+(\s+-?[\d.]+(e-?\d+)?){4,}\s*$/;

/** a.b.jpg, a.b and a. */
function keysOf(path: string): string[] {
  const pieces = basename(path).split(".");
  return pieces.map((_, cut) => pieces.slice(0, pieces.length - cut).join("."));
}

/** For a folder of sidecars, the folders of media whose paths are most like it: images/val for labels/val. */
function partnerFinder(folders: string[]): (folder: string) => Set<string> {
  const entries = folders.flatMap((folder) => [...new Set(wordsOf(folder))].map((word) => ({ word, folder })));
  const telling = new Map(
    [...Map.groupBy(entries, ({ word }) => word)].filter(([, each]) => each.length < folders.length),
  );
  const all = new Set(folders);
  const known = new Map(folders.map((folder) => [folder, new Set([folder])]));
  return (folder) => {
    if (!known.has(folder)) {
      const shared = [...new Set(wordsOf(folder))].flatMap((word) => telling.get(word) ?? []);
      const counts = [...Map.groupBy(shared, (entry) => entry.folder)];
      const most = counts.reduce((best, [, words]) => Math.max(best, words.length), 0);
      const best = counts.filter(([, words]) => words.length === most).map(([partner]) => partner);
      known.set(folder, best.length > 0 ? new Set(best) : all);
    }
    return known.get(folder) ?? all;
  };
}

/** Finds the image or clip that a file is named after, and what the file's name adds. */
function ownerFinder(media: DataFile[]) {
  const entries = media.flatMap((file) => keysOf(file.name).map((key) => ({ file, key, folder: dirname(file.name) })));
  const byPath = Map.groupBy(entries, ({ folder, key }) => `${folder}/${key}`);
  const byName = Map.groupBy(entries, ({ key }) => key);
  const partnersOf = partnerFinder([...new Set(entries.map(({ folder }) => folder))]);
  return ({ name }: DataFile): { owners: DataFile[]; suffix: string } | undefined => {
    const partners = partnersOf(dirname(name));
    for (const key of keysOf(name).slice(1)) {
      const named = (partners.size === 1 ? byPath.get(`${[...partners]}/${key}`) : byName.get(key)) ?? [];
      const found = named.filter(({ folder }) => partners.has(folder));
      // A few files in one folder are one example's image and mask. With more, the name was cut too short to tell.
      if (found.length > MOST_FILES_IN_EXAMPLE || new Set(found.map(({ folder }) => folder)).size !== 1) continue;
      return {
        owners: found.map(({ file }) => file),
        suffix: basename(name)
          .slice(key.length + 1)
          .toLowerCase(),
      };
    }
    return undefined;
  };
}

/** Takes from `files` those that belong to one of `media`. One whose image or clip is absent is skipped. */
export function findSidecars(
  media: DataFile[],
  files: DataFile[],
): { sidecars: Sidecars[]; skipped: Skipped[]; taken: Set<DataFile> } {
  const candidates = files.filter(({ name }) => EXTENSIONS.test(extensionOf(name)));
  const find = ownerFinder(candidates.length < LEAST_PAIRS ? [] : media);
  const pairs = candidates.flatMap((file) => [find(file) ?? []].flat().map((found) => ({ file, ...found })));
  const paired = new Set(pairs.map(({ file }) => file));
  const [sidecars, skipped, taken] = [[] as Sidecars[], [] as Skipped[], new Set<DataFile>()];
  for (const [suffix, alike] of Map.groupBy(pairs, (pair) => pair.suffix)) {
    const folders = new Set(alike.map(({ file }) => dirname(file.name)));
    const unpaired = candidates.filter(
      (file) => !paired.has(file) && file.name.toLowerCase().endsWith(`.${suffix}`) && folders.has(dirname(file.name)),
    );
    const byOwner = new Map(alike.flatMap(({ file, owners }) => owners.map((owner) => [owner.name, file] as const)));
    // Texts that are sorted into folders of their own, or mostly have no image, are examples that share numbers by chance.
    const isSortedApart = folders.size > new Set([...byOwner.keys()].map(dirname)).size;
    if (alike.length < Math.max(LEAST_PAIRS, unpaired.length) || isSortedApart) continue;
    sidecars.push({ suffix, byOwner });
    for (const { file } of alike) taken.add(file);
    // One that is not numbered may be a list of classes, or a table.
    for (const file of unpaired.filter(({ name }) => unpaired.length >= LEAST_PAIRS || /\d/.test(basename(name)))) {
      taken.add(file);
      skipped.push({ file: file.name, reason: "No image or clip has its name." });
    }
  }
  return { sidecars, skipped, taken };
}

/** The columns that one kind of sidecar gives. `texts` has each example's content, or nothing where it has no such file. */
export function sidecarColumns(
  suffix: string,
  texts: ({ file: string; text: string } | undefined)[],
  { limits }: ReadContext,
): FileColumn[] {
  const [extension = "", field] = suffix.split(".").reverse();
  const values = texts.map((each) => each?.text.trim() ?? "");
  if (extension === "json") {
    const records = texts.map(
      (each) => new Map(each?.text ? leavesOf(parseJson(each.text, each.file), field ?? "") : []),
    );
    const names = [...new Set(records.flatMap((record) => [...record.keys()]))];
    if (names.length > limits.columns)
      throw pastLimit("The number of keys in the .json files", limits.columns, "columns");
    return names.map((name) => ({ name: name || "json", values: records.map((record) => record.get(name) ?? "") }));
  }
  const lines = values.map((value) => value.split("\n").filter((line) => line.trim() !== ""));
  if (lines.some((each) => each.length > 0) && lines.every((each) => each.every((line) => BOX.test(line)))) {
    const boxes = lines.map((each) => `[${each.map((line) => `[${line.trim().split(/\s+/).join(", ")}]`).join(", ")}]`);
    return [{ name: "boxes", type: "text", values: boxes.map((cell, row) => (texts[row] ? cell : "")) }];
  }
  const name = /^(cls|class)$/.test(extension) ? "label" : extension === "txt" ? "text" : extension;
  return [{ name: field ?? name, values }];
}

function leavesOf(value: unknown, name: string): [string, string][] {
  if (isRecord(value))
    return Object.entries(value).flatMap(([key, each]) => leavesOf(each, name ? `${name}.${key}` : key));
  return value === null ? [] : [[name, typeof value === "string" ? value : JSON.stringify(value)]];
}
