import { inputError } from "../../runtime/errors.ts";
import type { ExportFormat } from "./format.ts";
import { harbor } from "./harbor.ts";
import { mleBench } from "./mle-bench.ts";
import { mleDojo } from "./mle-dojo.ts";

const FORMATS: ExportFormat[] = [mleBench, mleDojo, harbor];

export function requireFormat(name: string): ExportFormat {
  const format = FORMATS.find((known) => known.name === name);
  if (format) return format;
  const names = FORMATS.map((known) => known.name).join(", ");
  throw inputError("unknown-format", `There is no export format "${name}".`, `Use one of ${names}.`);
}
