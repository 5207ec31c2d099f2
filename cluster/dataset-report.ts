import { join } from "node:path";
import { z } from "zod";
import { type DatasetResult, failureOf, outcomeSchema } from "../pipeline/outcome.ts";
import { HeldoutError } from "../runtime/errors.ts";
import { readJson, sha256, writeJson } from "../runtime/files.ts";
import { WORK_FOLDER } from "../task/collection.ts";
import { findingSchema } from "../task/finding.ts";

/** How a dataset ended. Findings and errors quote its cells, so they travel by file and not through Temporal. */
const reportSchema = z.object({
  format: z.literal(1),
  ending: z.discriminatedUnion("cause", [
    z.object({ cause: z.literal("gates"), name: z.string(), outcomes: z.array(outcomeSchema) }),
    z.object({ cause: z.enum(["input", "fault"]), defect: findingSchema }),
  ]),
});
type Ending = z.infer<typeof reportSchema>["ending"];

/** Throws only what is not the dataset's own doing. */
export async function endingOf(run: Promise<DatasetResult>, signal?: AbortSignal): Promise<Ending> {
  try {
    return { cause: "gates", ...(await run) };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof HeldoutError && error.shared) throw error;
    return failureOf(error);
  }
}

/** The file is named after its content, so that a network file system cannot serve an older one in its place. */
export async function writeReport(out: string, ending: Ending): Promise<string> {
  const path = join(out, WORK_FOLDER, "reports", `${sha256(JSON.stringify(ending)).slice(0, 24)}.json`);
  await writeJson(path, { format: 1, ending });
  return path;
}

/** Returns or throws what the dataset's run did. */
export async function readReport(path: string): Promise<DatasetResult> {
  const { ending } = await readJson(path, reportSchema);
  if (ending.cause === "gates") return { name: ending.name, outcomes: ending.outcomes };
  const { code, message, fix } = ending.defect;
  throw new HeldoutError(ending.cause, code, message, fix);
}
