import type { RatingReport } from "../report.ts";
import { asCsv } from "./csv.ts";
import { asMarkdown } from "./markdown.ts";
import { sectionsOf } from "./sections.ts";
import { asText } from "./text.ts";

export const FORMATS = {
  text: { extension: "txt", write: (report) => asText(sectionsOf(report)) },
  json: { extension: "json", write: (report) => JSON.stringify({ format: 1, ...report }, null, 2) },
  csv: { extension: "csv", write: asCsv },
  markdown: { extension: "md", write: (report) => asMarkdown(sectionsOf(report)) },
} satisfies Record<string, { extension: string; write(report: RatingReport): string }>;
