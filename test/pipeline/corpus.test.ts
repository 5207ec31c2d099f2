import { existsSync } from "node:fs";
import { mkdir, readdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { domainOf } from "../../pipeline/domain.ts";
import { findDatasetRun, ledgerFile, recordFactoryPlace } from "../../pipeline/factory/folder.ts";
import { generateTasks } from "../../pipeline/generate.ts";
import type { DatasetRunner } from "../../pipeline/runner.ts";
import { sourcesOf, takeUpToCap } from "../../pipeline/sources.ts";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import { datasetOf } from "../support/datasets.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

const sources = (...datasets: string[]) => datasets.map(sourcesOf(datasets));

test("a source is a hub's owner, a host, a folder or the start of a name", () => {
  expect(sources("hf:Acme/cats", "https://huggingface.co/datasets/acme/dogs", "kaggle:acme/cats")).toEqual([
    "hf:acme",
    "hf:acme",
    "kaggle:acme",
  ]);
  expect(sources("https://www.example.org/a/b.csv", "https://raw.githubusercontent.com/ann/x/main/a.csv")).toEqual([
    "example.org",
    "github:ann",
  ]);
  expect(sources("/c/census-1990", "/c/census_2000.csv", "/c/iris.csv")).toEqual(["census", "census", "iris"]);
  expect(sources("/c/uci/bank-a", "/c/uci/iris", "/c/own/bank-b")).toEqual(["uci", "uci", "own"]);
  expect(sources("/a/data/x", "/b/data/y")).toEqual(["/a/data", "/b/data"]);
});

test.each([
  ["health", "# Readmissions\n\nPatients who came back to a clinic after an illness.", "age,income,back"],
  ["transport", "# Late arrivals of aircraft\n\nOne row for each departure from an airport.", "hour,price,late"],
  [undefined, "# Readings\n\nNumbers that somebody wrote down.", "a,b,c"],
  [undefined, "# Banks and schools", "a,b,c"],
])("a card's words give the domain %s", async (domain, card, header) => {
  const dataset = await datasetOf("rows", { "README.md": card, "rows.csv": `${header}\n1,2,3\n4,5,6\n` });
  expect(domainOf(dataset)).toBe(domain);
});

test.each([
  [1, 30],
  [30, 1],
])("a cap gives the same allowances whichever dataset ends first", async (first, second) => {
  const yields: Record<string, [number, number]> = { a: [3, first], b: [1, second], c: [3, 1], d: [3, 1], e: [3, 1] };
  const log: string[] = [];
  const left = await takeUpToCap(Object.keys(yields), { cap: 8, maxTasks: 3 }, async (dataset, maxTasks) => {
    const [tasks = 0, milliseconds] = yields[dataset] ?? [];
    log.push(`${dataset} ${maxTasks}`);
    await setTimeout(milliseconds);
    return Math.min(tasks, maxTasks);
  });
  expect([log, left]).toEqual([["a 3", "b 3", "c 3", "d 1"], ["e"]]);
});

test("a corpus reports its spread, its merged tasks, its failures and what its cap left unread", async () => {
  const out = await tempFolder();
  const ids: Record<string, string> = { "/n/sales": "sales", "/s/sales": "sales", "/s/rain": "rain", "/s/sun": "sun" };
  const runner: DatasetRunner = {
    concurrency: 2,
    spent: async () => NO_USAGE,
    async run(path) {
      const id = ids[path];
      if (!id) throw new RangeError("Out of memory");
      const spec = { format: 1, id, idColumn: "id", targets: ["y"], metric: "rmse", modality: "tabular" };
      await writeFiles(join(out, id), { "task.json": JSON.stringify(spec) });
      return { name: id, outcomes: [{ verdict: "verified", order: 0, id, repairs: [], warnings: [] }] };
    },
  };
  const result = await generateTasks(["/n/huge", ...Object.keys(ids)], runner, { out, maxTasksPerSource: 2 });
  expect(result).toMatchObject({
    tasks: [{ id: "sales" }, { id: "rain" }],
    rejected: [{ dataset: "/n/huge", cause: "fault" }],
    merged: [{ dataset: "/s/sales", into: "sales" }],
    capped: [{ dataset: "/s/sun", source: "s" }],
    funnel: { datasets: 5, proposed: 3, rejected: 0, verified: 2 },
  });
  expect(result.spread).toEqual({
    modality: { tabular: 2 },
    metric: { rmse: 2 },
    domain: { unknown: 2 },
    difficulty: { unknown: 2 },
    source: { n: 1, s: 1 },
  });
});

test("a run is found under either spelling of the default `decode`, and not under another value", async () => {
  const factory = await tempFolder();
  const find = (decode?: boolean) => findDatasetRun(factory, { dataset: "/data/a.csv", intake: { decode } });
  const begun = find(true);
  expect(find().folder).not.toBe(begun.folder);
  await mkdir(begun.folder, { recursive: true });
  expect(find()).toEqual(begun);
  expect(find(false).folder).not.toBe(begun.folder);
});

test("a moved project keeps its ledger, so that a spending cap still holds", async () => {
  const root = await tempFolder();
  const ledgerIn = (project: string) =>
    ledgerFile(join(root, project, "tasks"), [join(root, project, "a.csv"), "/elsewhere/b.csv"], ["model"]);
  await recordFactoryPlace(join(root, "old", "tasks"));
  await writeFile(ledgerIn("old"), "");
  await rename(join(root, "old"), join(root, "new"));
  expect(existsSync(ledgerIn("new"))).toBe(true);
  expect(await readdir(dirname(ledgerIn("new")))).toHaveLength(2);
});
