import { expect, test } from "vitest";
import { upwardImports } from "../scripts/check-layers.ts";
import { tempFolder, writeFiles } from "./support/folders.ts";

test("the layer check names imports that point up or sideways, and no others", async () => {
  const root = await writeFiles(await tempFolder(), {
    "task/a.ts": 'import { x } from "../intake/x.ts";\nimport type { y } from "../solver/y.ts";',
    "pipeline/deep/b.ts": 'import "../c.ts";\nawait import("../../arena/z.ts");',
  });
  expect(upwardImports(root).sort()).toEqual([
    "pipeline/deep/b.ts imports arena/z.ts",
    "task/a.ts imports solver/y.ts",
  ]);
});
