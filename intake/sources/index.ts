import { existsSync } from "node:fs";
import { huggingFaceSource } from "./hugging-face/source.ts";
import { kaggleSource } from "./kaggle.ts";
import type { Source } from "./source.ts";
import { webSource } from "./web.ts";

/** The first that accepts an address serves it. */
const SOURCES: Source[] = [huggingFaceSource, kaggleSource, webSource];

/** Nothing for a path on this machine. */
export function sourceFor(dataset: string): Source | undefined {
  return existsSync(dataset) ? undefined : SOURCES.find((source) => source.accepts(dataset));
}
