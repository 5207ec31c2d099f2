import { existsSync } from "node:fs";
import { copyFile, link, mkdir, readdir, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { inputError, messageOf } from "../../runtime/errors.ts";
import type { IntakeEvent } from "../events.ts";
import { type Limits, pastLimit } from "../limits.ts";
import { slugOf, stemOf } from "../names.ts";
import type { DataFile, Skipped } from "../readers/reader.ts";
import { type DownloadRecord, readRecord } from "../sources/record.ts";
import { type Unpacked, unpack, unpackedName } from "./archives.ts";
import { cardsBeside, isCardName } from "./card-files.ts";
import { type Listing, walk } from "./walk.ts";

/** A dataset's files, with its archives unpacked and its cards set apart. */
export interface Inventory extends Listing {
  name: string;
  root: string;
  cards: DataFile[];
  /** Set for a folder in the cache of downloads. */
  download?: DownloadRecord;
}

interface Settings {
  workFolder: string;
  limits: Limits;
  signal?: AbortSignal;
  onEvent?: (event: IntakeEvent) => void;
}

/** Unpacks an archive where it lies. One that holds only a file or folder of its own name gets no folder around that. */
async function unpackInPlace(
  archive: DataFile,
  root: string,
  unpacked: Unpacked,
  settings: Settings,
): Promise<Skipped[]> {
  const target = join(root, unpackedName(archive.name) ?? archive.name);
  const skipped: Skipped[] = [];
  if (existsSync(target))
    skipped.push({ file: archive.name, reason: `${basename(target)} beside it is taken for its content.` });
  else {
    settings.onEvent?.({ type: "archive-unpacking", file: archive.name });
    const holder = join(root, ".unpacking");
    skipped.push(...(await unpack(archive, holder, { ...settings, unpacked })));
    const [only, ...others] = (await readdir(holder)).filter((entry) => entry !== "__MACOSX");
    const isWrapped = only !== undefined && others.length === 0 && [only, stemOf(only)].includes(basename(target));
    if (isWrapped && !existsSync(join(dirname(target), only)))
      await rename(join(holder, only), join(dirname(target), only));
    else await rename(holder, target);
    await rm(holder, { recursive: true, force: true });
  }
  await rm(archive.path);
  return skipped;
}

/** Puts files in a folder under their names, as links where possible. */
export async function linkFiles(files: DataFile[], root: string): Promise<void> {
  for (const { name, path } of files) {
    await mkdir(dirname(join(root, name)), { recursive: true });
    await link(await realpath(path), join(root, name)).catch(() => copyFile(path, join(root, name)));
  }
}

/** Builds a copy of the dataset in which every archive is replaced by its content. */
async function unpackAll(given: Listing, settings: Settings): Promise<Listing & { root: string }> {
  const root = join(settings.workFolder, "intake-files");
  await rm(root, { recursive: true, force: true });
  await linkFiles(given.files, root);
  const skipped = [...given.skipped];
  const unpacked = { bytes: 0, files: 0 };
  for (let depth = 0; ; depth++) {
    const listing = await walk(root, settings.limits);
    const archives = listing.files.filter((file) => unpackedName(file.name) !== undefined);
    if (archives[0] === undefined)
      return withoutWrapper({ root, files: listing.files, skipped: [...skipped, ...listing.skipped] });
    if (depth === settings.limits.archiveDepth) throw pastLimit(`The nesting of ${archives[0].name}`, depth, "levels");
    for (const archive of archives) skipped.push(...(await unpackInPlace(archive, root, unpacked, settings)));
  }
}

function withoutWrapper(listing: Listing & { root: string }): Listing & { root: string } {
  const wrapper = /^[^/]+\//.exec(listing.files[0]?.name ?? "")?.[0];
  if (wrapper === undefined || !listing.files.every((file) => file.name.startsWith(wrapper))) return listing;
  const files = listing.files.map((file) => ({ ...file, name: file.name.slice(wrapper.length) }));
  return withoutWrapper({ root: join(listing.root, wrapper.slice(0, -1)), files, skipped: listing.skipped });
}

function nameOf(path: string, isFolder: boolean, isDescribed: boolean): string {
  const own = slugOf(isFolder ? basename(path) : stemOf(unpackedName(path) ?? path));
  const folder = isDescribed ? slugOf(basename(dirname(path))) : "";
  return slugOf(`${own}-`.startsWith(`${folder}-`) ? own : `${folder} ${own}`) || "dataset";
}

export async function takeInventory(path: string, settings: Settings): Promise<Inventory> {
  const { limits, workFolder } = settings;
  const remedy = "Name a data file, a folder or an archive.";
  const detail = await stat(path).catch((error: unknown) => {
    throw inputError("no-dataset", `Cannot open ${path}: ${messageOf(error)}`, remedy, error);
  });
  const isFolder = detail.isDirectory();
  if (!isFolder && !detail.isFile()) throw inputError("no-dataset", `${path} is a pipe or a device.`, remedy);
  if (detail.size > limits.datasetBytes) throw pastLimit(path, limits.datasetBytes, "bytes");

  const given = isFolder
    ? await walk(path, limits, workFolder)
    : { files: [{ name: basename(path), path, bytes: detail.size }], skipped: [] };
  const hasArchives = given.files.some((file) => unpackedName(file.name) !== undefined);
  const { root, files, skipped } = hasArchives
    ? await unpackAll(given, settings)
    : { ...given, root: isFolder ? path : dirname(path) };
  const inside = isFolder || files.length > 1 ? files.filter((file) => isCardName(file.name)) : [];
  const beside = isFolder || inside.length > 0 ? [] : await cardsBeside(path);
  const download = isFolder ? await readRecord(path) : undefined;
  return {
    name: download?.name ?? nameOf(path, isFolder, beside.length > 0 && files.length === 1),
    root,
    files: files.filter((file) => !inside.includes(file)),
    cards: [...inside, ...beside],
    skipped: [...(download?.skipped ?? []), ...skipped],
    download,
  };
}
