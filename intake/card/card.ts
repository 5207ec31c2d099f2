import { cardText, isLicenceName } from "../files/card-files.ts";
import { depthOf } from "../names.ts";
import type { DataFile } from "../readers/reader.ts";
import type { DownloadPlan } from "../sources/source.ts";
import type { Card } from "../types.ts";
import { asMarkdown } from "./manual-page.ts";
import { titleIn } from "./story.ts";
import { termsByFirstRules, termsIn } from "./terms.ts";

const MOST_CARDS = 4;
/** A longer heading is a sentence or a citation. */
const LONGEST_TITLE = 150;

/** Joins a dataset's cards into one: what its hub says, then its own files, the outermost first. */
export async function readCard(
  files: DataFile[],
  download?: Pick<DownloadPlan, "origin" | "description">,
  firstRules = false,
): Promise<Card | undefined> {
  const ordered = files.toSorted((a, b) => depthOf(a) - depthOf(b));
  const licenceFile = ordered.find((file) => isLicenceName(file.name));
  const descriptions = ordered.filter((file) => !isLicenceName(file.name)).slice(0, MOST_CARDS);
  const hub = download?.description;
  const file = hub ? download.origin.url : (descriptions[0] ?? licenceFile)?.name;
  if (file === undefined) return undefined;
  const texts = await Promise.all(descriptions.map(({ path }) => cardText(path)));
  const text = (hub?.text ? [hub.text, ...texts] : texts).join("\n\n");
  const terms = licenceFile && { name: licenceFile.name, text: await cardText(licenceFile.path) };
  const source = { text, licenceFile: terms, hub };
  const heading = titleIn(text) ?? "";
  const { licence, credit, ...own } = firstRules
    ? termsByFirstRules(source)
    : {
        ...termsIn({ ...source, text: asMarkdown(text) }),
        title: heading.length <= LONGEST_TITLE ? heading : undefined,
      };
  const title = hub?.title ?? own.title;
  return { file, text, ...(title && { title }), ...(licence && { licence }), ...(credit && { credit }) };
}
