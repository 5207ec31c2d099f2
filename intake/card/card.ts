import { cardText, isLicenceName } from "../files/card-files.ts";
import { depthOf } from "../names.ts";
import type { DataFile } from "../readers/reader.ts";
import type { Card } from "../types.ts";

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

function titleIn(text: string): string | undefined {
  return (
    field(text, "title(?: of database)?|pretty_name") ??
    /^# +(.+)$/m.exec(text)?.[1]?.trim() ??
    /^(.+)\n={3,}$/m.exec(text)?.[1]?.trim()
  );
}

/** Joins a dataset's cards into one, the outermost first. A licence file gives only its first line, as the licence. */
export async function readCard(files: DataFile[]): Promise<Card | undefined> {
  const ordered = files.toSorted((a, b) => depthOf(a) - depthOf(b));
  const licenceFile = ordered.find((file) => isLicenceName(file.name));
  const descriptions = ordered.filter((file) => !isLicenceName(file.name)).slice(0, MOST_CARDS);
  const main = descriptions[0] ?? licenceFile;
  if (main === undefined) return undefined;
  const text = (await Promise.all(descriptions.map((file) => cardText(file.path)))).join("\n\n");
  const terms = licenceFile ? await cardText(licenceFile.path) : "";
  const title = titleIn(text);
  const licence =
    field(text, "licen[cs]e|licensing information") ?? /[\p{L}].*/u.exec(terms)?.[0].trim().slice(0, FIELD_LENGTH);
  const credit =
    field(text, "credits?|attribution") ??
    field(text, "(?:\\(\\w\\) )?(?:authors?|creators?|donors?|citation)") ??
    field(text, "sources?|acknowledge?ments?") ??
    /^Copyright (?:\(c\)|©).*\d{4}.*/im.exec(terms.slice(0, 200))?.[0];
  return { file: main.name, text, ...(title && { title }), ...(licence && { licence }), ...(credit && { credit }) };
}
