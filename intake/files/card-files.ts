import { readdir, stat } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { firstBytes } from "../delimited/text.ts";
import { stemOf } from "../names.ts";
import type { DataFile } from "../readers/reader.ts";

const CARD =
  /^(.*read[-_ ]?me|source|about|info|citation|codebook|(data(set)?[-_ ]?)?(card|description|dictionary|sheet))(\.(md|txt|rst|markdown))?$|^readme\b|\.names(\.txt)?$/i;
const LICENCE = /^(licen[cs]e|copying|copyright)([-_.].*)?(?<!\.csv|\.tsv|\.json|\.xlsx|\.jpg|\.png)$/i;
const PROJECT_FILE =
  /^(package\.json|pyproject\.toml|setup\.py|Cargo\.toml|go\.mod|pom\.xml|CMakeLists\.txt|Gemfile|\.bashrc)$/;
const SHARED_FOLDER = /^(downloads|desktop|documents)$/i;
const DATA_FILE = /\.(csv|tsv|data|jsonl?|parquet|xlsx?|arff|feather|np[yz]|sqlite|zip|gz|bz2|tar|tgz)$/i;
/** A card in a folder with more data files than this must name the one that it describes. */
const FEW_FILES = 12;
export const CARD_BYTES = 50_000;

export function isLicenceName(name: string): boolean {
  return LICENCE.test(basename(name));
}

export function isCardName(name: string): boolean {
  return CARD.test(basename(name)) || isLicenceName(name);
}

/** The start of a card. It is only context, so a stray byte is no reason to stop. */
export async function cardText(path: string): Promise<string> {
  return new TextDecoder().decode(await firstBytes(path, CARD_BYTES)).replace(/\r\n?/g, "\n");
}

/** The cards that describe a file named on its own. A README in a home folder or a software project is not one. */
export async function cardsBeside(path: string): Promise<DataFile[]> {
  const folder = dirname(path);
  const names = (await readdir(folder).catch(() => [])).sort().filter((name) => name !== basename(path));
  const isSomethingElse =
    [homedir(), tmpdir()].includes(folder) ||
    SHARED_FOLDER.test(basename(folder)) ||
    names.some((name) => PROJECT_FILE.test(name));
  const isCrowded = names.filter((name) => DATA_FILE.test(name)).length > FEW_FILES;
  const cards: DataFile[] = [];
  for (const name of names.filter(isCardName)) {
    const card = join(folder, name);
    const detail = await stat(card).catch(() => undefined);
    if (!detail?.isFile()) continue;
    const describesIt = /\.names/i.test(name)
      ? name.startsWith(`${stemOf(path)}.`)
      : !isSomethingElse && (!isCrowded || (await cardText(card)).includes(basename(path)));
    if (describesIt) cards.push({ name, path: card, bytes: detail.size });
  }
  return cards;
}
