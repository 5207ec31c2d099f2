import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { z } from "zod";
import { ensurePython } from "../../runtime/python/environment.ts";
import type { Base } from "./bases.ts";

const caseSchema = z.object({
  name: z.string(),
  kind: z.string(),
  form: z.string(),
  strength: z.string(),
  base: z.string(),
  /** Where a `warning` is expected, a rejection also counts. */
  expects: z.enum(["rejection", "warning", "acceptance"]),
  path: z.string(),
});
export type Case = z.infer<typeof caseSchema>;

export function unchanged({ name, path }: Base): Case {
  return {
    name: `base/${name}`,
    kind: "base",
    form: "unchanged",
    strength: "",
    base: name,
    expects: "acceptance",
    path,
  };
}

/** Writes a task folder under `out` for each case whose name matches `only`. `forms` names a folder beside this file. */
export async function plant(request: {
  bases: Base[];
  forms: string;
  seed: number;
  only: string;
  out: string;
}): Promise<Case[]> {
  const { python } = await ensurePython();
  const { stdout } = await execa(python, ["-B", "-m", "bench.plants.plant"], {
    cwd: fileURLToPath(new URL("../..", import.meta.url)),
    input: JSON.stringify(request),
    stderr: "inherit",
  });
  return z.array(caseSchema).parse(JSON.parse(stdout));
}
