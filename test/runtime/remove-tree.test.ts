import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { removeTree } from "../../runtime/runs/leftovers.ts";
import { tempFolder } from "../support/folders.ts";

test("a folder of many files is removed, and what its links lead to stays", async () => {
  const root = await tempFolder();
  const [tree, kept] = [join(root, "tree"), join(root, "kept")];
  for (const folder of [join(tree, "a"), kept]) {
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < 100; file++) writeFileSync(join(folder, String(file)), "");
  }
  symlinkSync(kept, join(tree, "link"));
  await removeTree(tree);
  expect(existsSync(tree)).toBe(false);
  expect(readdirSync(kept)).toHaveLength(100);
});
