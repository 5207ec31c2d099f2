// Prints the examples that train.py learns from, as JSON: node scripts/roles/examples.ts <corpus folder>...
// A corpus folder holds a folder for each dataset. Those that labels.tsv does not name are skipped.
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readDataset } from "../../intake/dataset.ts";
import { wordsShown } from "../../pipeline/study/evidence.ts";
import { structureOf } from "../../pipeline/study/structure.ts";
import { examplesOf } from "./views.ts";

async function blocksOf(file: string) {
  const [, ...blocks] = (await readFile(join(import.meta.dirname, file), "utf8")).split(/^## /m);
  return blocks.map((block) => {
    const [heading = "", ...rows] = block.trim().split("\n");
    return { heading, cells: rows.map((row) => row.split("\t")) };
  });
}

async function labelledTables(file: string) {
  return (await blocksOf(file)).map(({ heading: table, cells }) => {
    return {
      table,
      columns: cells.map(([name = "", labels = "", line]) => ({ name, labels: labels.split(" "), line })),
    };
  });
}

const examples: object[] = [];
const workFolder = await mkdtemp(join(tmpdir(), "heldout-roles-"));
for (const { table, columns } of await labelledTables("labels.tsv")) {
  const path = process.argv
    .slice(2)
    .map((corpus) => join(corpus, table))
    .find(existsSync);
  const dataset = path && (await readDataset(path, { workFolder }));
  const rows = dataset ? dataset.tables[0] : undefined;
  if (!dataset || !rows) continue;
  const labelled = new Map(columns.map(({ name, labels }) => [name, labels]));
  examples.push(...examplesOf(table, labelled, dataset, await structureOf(dataset, rows)));
}
await rm(workFolder, { recursive: true });
for (const { table, columns } of await labelledTables("invented.tsv")) {
  for (const { name, labels, line } of columns) {
    examples.push({ table, kind: "invented", labels, words: wordsShown(name, line) });
    examples.push({ table, kind: "invented bare", labels, words: wordsShown(name) });
  }
}
for (const { heading, cells } of await blocksOf("phrases.tsv")) {
  for (const phrase of cells.flat())
    examples.push({ table: phrase, kind: "phrase", labels: heading.split(" "), words: wordsShown(phrase) });
}
console.log(JSON.stringify(examples));
