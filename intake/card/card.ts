import { cardText, isLicenceName } from "../files/card-files.ts";
import { depthOf } from "../names.ts";
import type { DataFile } from "../readers/reader.ts";
import type { DownloadPlan } from "../sources/source.ts";
import type { Card } from "../types.ts";
import { titleIn } from "./story.ts";

const MOST_CARDS = 4;
const FIELD_LENGTH = 400;

/** The value of `Label: value`, of the same key in front matter, or of the first paragraph under such a heading. */
function field(text: string, labels: string): string | undefined {
  const labelled = new RegExp(`^[ \\t*_>-]*(?:\\d+\\. *)?(?:${labels})[*_]*:[*_]*\\s*(?:- )?(\\S.*)$`, "im");
  const headed = new RegExp(`^#+ *(?:${labels})\\b.*\\n\\s*(?:[-*] )?([^#\\s\`].*(?:\\n[^#\\s].*)*)`, "im");
  const value = labelled.exec(text)?.[1] ?? headed.exec(text)?.[1];
  return value
    ?.replace(/\s+/g, " ")
    .trim()
    .replace(/(?<!\.[A-Z])\.$/, "")
    .slice(0, FIELD_LENGTH);
}

/** All the licences that front matter lists, where `field` would see only the first. */
function licenceList(text: string): string | undefined {
  const items = /^licen[cs]e: *\n((?: *- .+\n)+)/m.exec(/^---\n.*?\n---/s.exec(text)?.[0] ?? "")?.[1];
  return items?.match(/(?<=- ).+/g)?.join(", ");
}

/** A licence file's first line, which names the licence. */
function licenceIn(terms: string): string | undefined {
  return /[\p{L}].*/u.exec(terms)?.[0].trim().slice(0, FIELD_LENGTH);
}

/** Joins a dataset's cards into one: what its hub says, then its own files, the outermost first. */
export async function readCard(
  files: DataFile[],
  download?: Pick<DownloadPlan, "origin" | "description">,
): Promise<Card | undefined> {
  const ordered = files.toSorted((a, b) => depthOf(a) - depthOf(b));
  const licenceFile = ordered.find((file) => isLicenceName(file.name));
  const descriptions = ordered.filter((file) => !isLicenceName(file.name)).slice(0, MOST_CARDS);
  const hub = download?.description;
  const file = hub ? download.origin.url : (descriptions[0] ?? licenceFile)?.name;
  if (file === undefined) return undefined;
  const texts = await Promise.all(descriptions.map(({ path }) => cardText(path)));
  const text = (hub?.text ? [hub.text, ...texts] : texts).join("\n\n");
  const terms = licenceFile ? await cardText(licenceFile.path) : "";
  const title = hub?.title ?? titleIn(text);
  const licence =
    hub?.licence ?? licenceList(text) ?? field(text, "licen[cs]e|licensing information") ?? licenceIn(terms);
  const credit =
    field(text, "credits?|attribution") ??
    field(text, "(?:\\(\\w\\) )?(?:authors?|creators?|donors?|citation)") ??
    hub?.publisher ??
    field(text, "sources?|acknowledge?ments?") ??
    /^Copyright (?:\(c\)|©).*\d{4}.*/im.exec(terms.slice(0, 200))?.[0];
  return { file, text, ...(title && { title }), ...(licence && { licence }), ...(credit && { credit }) };
}
