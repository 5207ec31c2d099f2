import { join } from "node:path";
import { writeAtomic } from "../../../runtime/files.ts";
import type { RatingReport } from "../report.ts";
import { asCsv } from "./csv.ts";
import { asMarkdown } from "./markdown.ts";
import { sectionsOf } from "./sections.ts";
import { asText } from "./text.ts";

export const FORMATS = {
  text: { file: "ratings.txt", write: (report) => asText(sectionsOf(report)) },
  json: { file: "ratings.json", write: (report) => JSON.stringify({ format: 1, ...report }, null, 2) },
  csv: { file: "ratings.csv", write: asCsv },
  markdown: { file: "ratings.md", write: (report) => asMarkdown(sectionsOf(report)) },
} satisfies Record<string, { file: string; write(report: RatingReport): string }>;

export async function writeRatings(folder: string, report: RatingReport): Promise<void> {
  for (const { file, write } of Object.values(FORMATS)) await writeAtomic(join(folder, file), `${write(report)}\n`);
}
