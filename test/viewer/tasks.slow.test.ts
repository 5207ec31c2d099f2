import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { writeJson } from "../../runtime/files.ts";
import { writeTask } from "../support/tasks.ts";
import { MARKUP } from "./support/run.ts";
import { PATIENCE, textOf } from "./support/tab.ts";
import { test } from "./support/test.ts";

test("filters the tasks, keeps the filters in the address, and comes back to them", async ({ page, tab, shared }) => {
  await tab.open(shared.url, "factory");
  await textOf(tab.rowsOf("Tasks")).toBe("classification|clips|regression");
  await page.getByRole("combobox", { name: "Verdict" }).selectOption("unverified");
  await page.getByRole("searchbox").pressSequentially("ROC");
  await tab.address().toMatch(/\?verdict=unverified&q=ROC$/);
  await page.reload();
  await textOf(tab.rowsOf("Tasks")).toBe("classification");

  await tab.link("classification").click();
  await textOf(page.locator(".answer")).toContain("No verification is stored");
  await page.goBack();
  await textOf(tab.rowsOf("Tasks")).toBe("classification");
  expect(await page.getByRole("searchbox").inputValue()).toBe("ROC");
});

test("sifts tasks by their measures, counts twins apart, and says when a guess wins", async ({ page, tab, own }) => {
  const tasks = join(own.folder, "tasks");
  const spec = JSON.parse(await readFile(join(tasks, "regression/task.json"), "utf8"));
  const ladder = spec.calibration.ladder.map((rung: object, at: number) => ({ ...rung, test: 1 + at }));
  const copies = {
    drifting: { calibration: { ...spec.calibration, ladder, difficulty: "hard", headroom: 900 } },
    twin: {
      ...{ id: "twin", twin: { of: "regression", digest: "", scoreFactor: 1 } },
      calibration: { ...spec.calibration, difficulty: "easy", headroom: 1 },
    },
  };
  for (const [name, changes] of Object.entries(copies)) {
    await cp(join(tasks, "regression"), join(tasks, name), { recursive: true });
    await writeJson(join(tasks, name, "task.json"), { ...spec, ...changes });
  }
  await tab.open(own.url, "factory");
  await expect
    .poll(() => tab.region("Funnel").locator("text").allTextContents(), PATIENCE)
    .toEqual(["datasets", "rejected", "verified", "verified twins", "unverified", "4", "0", "2", "1", "2"]);

  await page.getByRole("button", { name: "Headroom" }).click();
  await textOf(tab.rowsOf("Tasks")).toMatch(/^drifting\|twin of regression\|/);
  await page.getByRole("combobox", { name: "Source" }).selectOption("clips");
  await textOf(tab.rowsOf("Tasks")).toBe("clips");
  await tab.link("Clear the search and filters").click();
  await page.getByRole("combobox", { name: "Difficulty" }).selectOption("hard");
  await page.getByLabel("Least headroom").fill("800");
  await textOf(tab.rowsOf("Tasks")).toBe("drifting");
  await tab.link("drifting").click();
  await textOf(page.locator(".answer")).toContain("The guess is the better one, by");
});

test("draws a split over time, and spans on their text", async ({ page, tab, own }) => {
  const rows = [1, 2, 3].map((id) => ({ id, year: 2000 + id, text: "To Oslo we go", y: "place 3 7" }));
  const split = { kind: "time", column: "year" } as const;
  const spec = { id: "places", targets: ["y"], metric: "span_f1", kind: "spans", inputColumn: "text", split };
  await writeTask(join(own.folder, "tasks/places"), { spec, train: rows.slice(0, 2), test: rows.slice(2) });
  await tab.open(own.url, "factory", "places");
  await textOf(tab.region("Split by year")).toContain("Training runs to 2002, and the test rows start at 2003.");
  await tab.link("Data").click();
  await textOf(page.locator(".spans mark")).toBe("Oslo|Oslo");
});

test("says why a task was verified", async ({ page, tab, shared }) => {
  const { ladder, provedBy } = JSON.parse(
    await readFile(join(shared.folder, "tasks/regression/private/verification.json"), "utf8"),
  );
  const { test: proof } = ladder.find(({ name }: { name: string }) => name === provedBy);
  await tab.open(shared.url, "factory", "regression");
  await textOf(page.locator(".answer")).toMatch(
    new RegExp(`^Verified.*${provedBy} scores ${proof.toFixed(4)}.*a lead of`),
  );
  await textOf(tab.rowsOf("Baseline scores")).toBe("label-blind|builtin/linear|builtin/boosted");
  await textOf(
    tab
      .region("Gates")
      .getByRole("listitem")
      .filter({ hasText: /^leaks/ }),
  ).toMatch(/passed[\s\S]*strongest single columns/);
});

test("shows a dataset's markup as text, and its pictures and sounds as they are", async ({ page, tab, shared }) => {
  await tab.open(shared.url, "factory", "clips", "Description");
  await textOf(page.locator("h1")).toBe(MARKUP);
  await textOf(page.locator(".prose")).toContain(MARKUP);
  await textOf(page.locator(".prose").locator("a, img, b")).toBe("web");

  await tab.link("Data").click();
  await textOf(page.locator("tbody td:last-child")).toBe(`${MARKUP}|${MARKUP}`);
  const sizes = () =>
    page.evaluate(() => [
      document.querySelector<HTMLImageElement>("td img")?.naturalWidth,
      document.querySelector("audio")?.duration,
    ]);
  await expect.poll(sizes, PATIENCE).toEqual([16, 0.1]);
  expect(await page.evaluate("window.planted")).toBeUndefined();
});
