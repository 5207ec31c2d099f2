import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { tempFolder, writeFiles } from "./support/folders.ts";

const ROOT = join(import.meta.dirname, "..");

test("the import check names circles and imports that point up or sideways, and no others", async () => {
  const cwd = await writeFiles(await tempFolder(), {
    "intake/x.ts": "export const x = 1;",
    "solver/y.ts": "export type y = 1;",
    "arena/z.ts": "",
    "task/a.ts": 'import { x } from "../intake/x.ts";\nimport type { y } from "../solver/y.ts";',
    "pipeline/deep/b.ts": 'import "../c.ts";\nawait import("../../arena/z.ts");',
    "pipeline/c.ts": 'import type { b } from "./deep/b.ts";',
  });
  const args = ["--config", join(ROOT, ".dependency-cruiser.js"), "--output-type", "json", "task", "pipeline"];
  const { stdout } = await execa(join(ROOT, "node_modules/.bin/depcruise"), args, { cwd });
  const found = JSON.parse(stdout).summary.violations.map(({ rule, from, to }) => `${rule.name}: ${from} ${to}`);
  expect(found.sort()).toEqual([
    "no-circles: pipeline/c.ts pipeline/deep/b.ts",
    "pipeline-imports-only-downwards: pipeline/deep/b.ts arena/z.ts",
    "task-imports-only-downwards: task/a.ts solver/y.ts",
  ]);
});
