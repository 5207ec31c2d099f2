import { inputError } from "../../runtime/errors.ts";
import type { ImportFormat } from "./format.ts";
import { harbor } from "./harbor.ts";
import { mleBench } from "./mle-bench.ts";
import { mleDojo, mleSmith } from "./mle-dojo.ts";

const FORMATS: ImportFormat[] = [mleBench, mleDojo, mleSmith, harbor];

export function requireImportFormat(name: string): ImportFormat {
  const format = FORMATS.find((known) => known.name === name);
  if (format) return format;
  const names = FORMATS.map((known) => known.name).join(", ");
  throw inputError("unknown-format", `There is no format "${name}" to import.`, `Use one of ${names}.`);
}
