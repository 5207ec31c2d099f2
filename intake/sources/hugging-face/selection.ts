import { posix } from "node:path";
import { inputError } from "../../../runtime/errors.ts";
import { isCardName } from "../../files/card-files.ts";
import { extensionOf, withoutFormat } from "../../names.ts";
import type { Skipped } from "../../readers/reader.ts";
import { listed, quoted } from "../../wording.ts";
import { addressOf, type HubDataset } from "./address.ts";
import type { Config } from "./metadata.ts";

/** The hub's own files, which its `datasets` library never takes for data either. */
const HOUSEKEEPING = /(^|\/)(\.\w|(dataset_(infos?|dict)|config|state)\.json$|dummy_data\.zip$)|^README\.md$/;
const NOT_DATA = /^(py|ipynb|sh)$/;
const OTHER_TABLE = /\.(csv|tsv|jsonl?|arrow)(\.gz)?$/i;
const MOST_NAMED = 30;

interface Selection {
  paths: string[];
  config?: Config;
  skipped: Skipped[];
}

const isUnder = (path: string, part: string) => `${path}/`.startsWith(`${part}/`);

function configFor(dataset: HubDataset, configs: Config[]): Config | undefined {
  if (dataset.part !== undefined) return configs.find(({ config_name }) => config_name === dataset.part);
  const usual =
    configs.find((config) => config.default) ?? configs.find(({ config_name }) => config_name === "default");
  if (usual || configs.length < 2) return usual ?? configs[0];
  const names = configs.map(({ config_name }) => config_name);
  throw inputError(
    "config-needed",
    `${addressOf(dataset)} has several configs, and none is the default: ${listed(names, MOST_NAMED)}.`,
    `Name one, as in ${addressOf({ ...dataset, part: names[0] })}.`,
  );
}

function isInConfig(path: string, { data_files, data_dir }: Config): boolean {
  const patterns = data_files.length > 0 ? data_files.flat() : ["**"];
  return patterns.some((pattern) => {
    const whole = posix.join(data_dir ?? "", pattern);
    return path === whole || posix.matchesGlob(path, whole);
  });
}

/** Leaves out what need not be downloaded: code, and a second format of a table that comes as Parquet. */
function withoutExtras(paths: string[]): Pick<Selection, "paths" | "skipped"> {
  const parquet = new Map(
    paths.filter((path) => extensionOf(path) === "parquet").map((path) => [withoutFormat(path), path]),
  );
  const skipped = paths.flatMap((file) => {
    if (NOT_DATA.test(extensionOf(file))) return [{ file, reason: "It is not in a format that heldout reads." }];
    const twin = OTHER_TABLE.test(file) && parquet.get(withoutFormat(file));
    return twin ? [{ file, reason: `It is taken for ${twin} in another format, and was not downloaded.` }] : [];
  });
  const left = new Set(skipped.map(({ file }) => file));
  return { paths: paths.filter((path) => !left.has(path)), skipped };
}

/** The files of a repository that make up the config, folder or file asked for, or else its default config. */
export function selectFiles(dataset: HubDataset, all: string[], configs: Config[]): Selection {
  const { part } = dataset;
  const config = configFor(dataset, configs);
  const isWanted = (path: string) =>
    config ? isInConfig(path, config) : part === undefined || isUnder(path, part) || posix.matchesGlob(path, part);
  const wanted = all.filter((path) => !HOUSEKEEPING.test(path) && isWanted(path));
  const { paths, skipped } = withoutExtras(wanted);
  if (!paths.every(isCardName)) return { paths, config, skipped };

  if (part !== undefined && !config && wanted.length === 0) {
    const known = new Set([
      ...configs.map(({ config_name }) => config_name),
      ...all.map((path) => path.replace(/\/.*/s, "")),
    ]);
    const names = [...known].filter((name) => !HOUSEKEEPING.test(name));
    const message = `hf:${dataset.repo} has no config, folder or file ${quoted(part)}.`;
    throw inputError("part-not-found", message, `Name one of ${listed(names, MOST_NAMED)}.`);
  }
  throw inputError(
    "no-data-files",
    `${addressOf(dataset)} holds no data that heldout reads. Loading scripts are never run.`,
    "The hub's Parquet copy, where there is one, is read for an address with no @revision. Or save the data yourself and name the folder.",
  );
}

/** The hub's Parquet copy has a folder for each config, and in that one for each split. */
export function configsOfCopy(all: string[], ofCard: Config[]): Config[] {
  const folders = new Set(all.flatMap((path) => /^([^/]+)\/.+\.parquet$/.exec(path)?.[1] ?? []));
  return [...folders].map((name) => ({
    config_name: name,
    data_dir: name,
    data_files: [],
    default: ofCard.find(({ config_name }) => config_name === name)?.default,
  }));
}

/** The hub stops converting a split at 5 GB, and then names its folder `partial-<split>`. */
export function partialSplits(paths: string[]): Skipped[] {
  const folders = new Set(paths.flatMap((path) => /^[^/]+\/partial-[^/]+(?=\/\d+\.parquet$)/.exec(path) ?? []));
  const reason = "The hub's Parquet copy holds only the first 5 GB of this split.";
  return [...folders].map((folder) => ({ file: `the rest of ${folder.replace("/partial-", "/")}`, reason }));
}
