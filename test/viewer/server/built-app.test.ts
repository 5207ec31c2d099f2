import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadApp } from "../../../viewer/server/built-app.ts";
import { tempFolder, writeFiles } from "../../support/folders.ts";

test("an app is built when its sources are newer, by any number at once", async () => {
  const page = (title: string) => ({ "index.html": `<html><head><title>${title}</title></head></html>` });
  const folder = await writeFiles(await tempFolder(), { ...page("first"), "vite.config.ts": "export default {};" });
  const shown = async () => (await loadApp(folder)).get("index.html")?.toString();
  const builtAs = async () => (await stat(join(folder, "dist"))).ino;

  expect(await Promise.all([shown(), shown()])).toEqual(Array(2).fill(expect.stringContaining("first")));
  expect((await readdir(folder)).filter((name) => name.startsWith("dist"))).toEqual(["dist"]);
  const built = await builtAs();
  await shown();
  expect(await builtAs()).toBe(built);

  await writeFiles(folder, page("second"));
  expect(await shown()).toContain("second");
  await expect(loadApp(await tempFolder())).rejects.toMatchObject({ code: "viewer-missing" });
});
