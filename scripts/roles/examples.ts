// Prints the examples that train.py learns from, as JSON: node scripts/roles/examples.ts <corpus folder>...
// A corpus folder holds a folder for each dataset. Those that labels.tsv does not name are skipped.
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readDataset } from "../../intake/dataset.ts";
import { evidenceOf, wordsShown } from "../../pipeline/study/evidence.ts";

async function labelledTables(file: string) {
  const [, ...blocks] = (await readFile(join(import.meta.dirname, file), "utf8")).split(/^## /m);
  return blocks.map((block) => {
    const [table = "", ...rows] = block.trim().split("\n");
    const cells = rows.map((row) => row.split("\t"));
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
  // Each table is also shown without its card, since many come with none.
  for (const [kind, known] of Object.entries({ card: dataset, bare: { name: "" } })) {
    for (const [at, { words, figures }] of evidenceOf(known, rows).entries()) {
      const labels = columns.find(({ name }) => name === rows.columns[at]?.name)?.labels;
      if (labels) examples.push({ table, kind, labels, words, figures });
    }
  }
}
await rm(workFolder, { recursive: true });
for (const { table, columns } of await labelledTables("invented.tsv")) {
  for (const { name, labels, line } of columns)
    examples.push({ table, kind: "invented", labels, words: wordsShown(name, line) });
}
console.log(JSON.stringify(examples));
