import { existsSync } from "node:fs";
import { readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Dataset } from "../../intake/types.ts";
import { readJson, writeJson } from "../../runtime/files.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { writeDesignWarnings } from "../../task/verification.ts";
import { type Fingerprint, writeFingerprint, writeHistory } from "../factory/folder.ts";
import type { Branch } from "./state.ts";

async function amend(path: string, fields: object): Promise<void> {
  await writeJson(path, { ...(await readJson(path, z.looseObject({}))), ...fields });
}

/** Comparing task.json is enough, since it holds the hash of every file that matters. */
async function sameTask(first: string, second: string): Promise<boolean> {
  const specs = [first, second].map((folder) => join(folder, TASK_FILES.spec));
  if (!specs.every(existsSync)) return false;
  const [a, b] = await Promise.all(specs.map((spec) => readFile(spec, "utf8")));
  return a === b;
}

/**
 * Moves a verified draft to its place in one rename, and returns its id. A task already there is never replaced,
 * since results may refer to it: the newcomer takes the next free id, unless the two are the same.
 */
export async function publishTask(
  draft: string,
  branch: Branch,
  to: { out: string; dataset: Dataset; fingerprint: Fingerprint },
): Promise<string> {
  const { proposal, repairs, notes, doubts } = branch;
  const intake = to.dataset.tables.flatMap((table) => table.notes);
  await writeHistory(draft, { proposal, notes: [...intake, ...notes], repairs });
  await writeFingerprint(draft, to.fingerprint);
  await writeDesignWarnings(draft, doubts);

  for (let copy = 1; ; copy++) {
    const id = copy === 1 ? branch.id : `${branch.id}-${copy}`;
    const place = join(to.out, id);
    await amend(join(draft, TASK_FILES.spec), { id });
    await amend(join(draft, TASK_FILES.recipe), { id });
    try {
      await rename(draft, place);
      return id;
    } catch (error) {
      if (!existsSync(place)) throw error;
    }
    // The draft stays until its run is over, since a resumed run would take a half-removed one for whole.
    if (await sameTask(draft, place)) return id;
  }
}
