// Prints the examples that train.py learns from, a line of JSON for each table: node scripts/roles/examples.ts <corpus folder>...
// A corpus folder holds a folder for each dataset. Those that labels.txt does not name are skipped.
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readDataset } from "../../intake/dataset.ts";
import type { Dataset, Table } from "../../intake/types.ts";
import { canBeTarget } from "../../pipeline/builtin/columns.ts";
import { evidenceOf, type Outline, outlinesOf, SHAPES } from "../../pipeline/study/evidence.ts";
import { columnFigures, pairFigures } from "../../pipeline/study/figures.ts";
import type { Cells } from "../../pipeline/study/sample.ts";
import { type Structure, structureOf } from "../../pipeline/study/structure.ts";
import { scratchFolder } from "../../runtime/files.ts";

const textOf = (...path: string[]) => readFile(join(import.meta.dirname, ...path), "utf8");
const print = (example: object) =>
  console.log(JSON.stringify(example, (_, value) => (typeof value === "number" ? Number(value.toFixed(3)) : value)));

/** The rows of a file with ` | ` between its fields, by their first field. */
async function rowsIn(file: string): Promise<Map<string, string[][]>> {
  const rows = (await textOf(file)).trim().split("\n");
  return Map.groupBy(
    rows.map((row) => row.split(" | ")),
    ([name = ""]) => name,
  );
}

/** Turns fields such as `b: age, sex` into what each column is listed under. */
function listedIn(fields: string[]): Map<string, string> {
  return new Map(
    fields.flatMap((field) => {
      const [, heading = "", names = ""] = /^(\w+): (.*)/.exec(field) ?? [];
      return names.split(", ").map((name) => [name, heading]);
    }),
  );
}

const [labelled, reviewed] = [await rowsIn("labels.txt"), await rowsIn("reviews.txt")];

/** A table with its card, and as it might have come from elsewhere. Each view has a `weight`, and an `order` of columns. */
function viewsOf({ name, card }: Pick<Dataset, "name" | "card">, outlines: Outline[], labels: string[]) {
  const asItIs = [...outlines.keys()];
  // R's datasets have their target first, and about half of the others have it last.
  const moved = asItIs.toSorted((a, b) => Number(labels[a] === "N") - Number(labels[b] === "N"));
  const plain = card && { ...card, text: card.text.replace("R Documentation", "Notes") };
  const views = [
    { weight: 0.7, card, order: asItIs },
    { weight: 0.07, card: plain, order: asItIs },
    { weight: 0.07, card: plain, order: moved },
    { weight: 0.08, card: undefined, order: asItIs },
    { weight: 0.08, card: undefined, order: moved },
  ];
  return views.map(({ weight, card, order }) => {
    const shown = order.map((at) => outlines[at] as Outline);
    return { weight, order, hasCard: card !== undefined, ...evidenceOf({ name, card }, shown).evidence };
  });
}

function printReal(name: string, dataset: Dataset, structure: Structure): void {
  const table = dataset.tables[0] as Table;
  const { columns } = structure.sample;
  const listed = listedIn(["k: rownames", ...(labelled.get(name)?.[0] ?? [])]);
  const labels = columns.map(({ name }) => listed.get(name) ?? "m");
  const outlines = outlinesOf(table);
  const { lines } = evidenceOf(dataset, outlines);
  const reviews = (reviewed.get(name) ?? []).flatMap(([, wanted, verdict, ...fields]) => {
    const target = columns.find(({ name }) => name === wanted);
    if (!target) return [];
    const said = listedIn(fields);
    const described = (cells: Cells) => ({ cells, line: lines.get(cells.name) });
    const pairs = (verdict === "yes" ? [...columns.entries()] : [])
      .filter(([at, cells]) => cells !== target && labels[at] !== "k")
      .map(([at, cells]) => ({
        at,
        said: said.get(cells.name),
        card: pairFigures(described(cells), described(target), structure),
        bare: pairFigures({ cells }, { cells: target }, structure),
      }));
    return [{ at: columns.indexOf(target), isAccepted: verdict === "yes", pairs }];
  });
  const [source, ...rest] = name.split("-");
  print({
    source,
    name,
    rows: table.rows,
    labels,
    shapes: outlines.map(({ shape }) => shape),
    usable: columns.map(({ column }) => canBeTarget(column, table)),
    measured: columns.map((cells) => columnFigures(cells, table, structure)),
    reviews,
    views: viewsOf({ name: rest.join(" "), card: dataset.card }, outlines, labels),
  });
}

function printInvented(block: string): void {
  const [title = "", ...rows] = block.trim().split("\n");
  const story = rows[0]?.startsWith(">") ? rows.shift()?.slice(2) : "";
  const columns = rows.map((row) => {
    const [name = "", type = "", label = "", line] = row.split("|");
    const [shape, ...values] = type.split(/[:,]/);
    return { name, shape: z.enum(SHAPES).parse(shape), values, label, line };
  });
  const lines = columns.flatMap(({ name, line }) => (line ? `- \`${name}\`: ${line}` : []));
  const card = { file: "README.md", title, text: [`# ${title}`, story, ...lines].join("\n\n") };
  const labels = columns.map(({ label }) => label);
  const views = viewsOf({ name: "", card }, columns, labels).filter(({ order }) =>
    order.every((at, place) => at === place),
  );
  print({ name: title, labels, shapes: columns.map(({ shape }) => shape), views });
}

for (const name of labelled.keys()) {
  const path = process.argv
    .slice(2)
    .map((corpus) => join(corpus, name))
    .find(existsSync);
  if (!path) continue;
  await using work = await scratchFolder();
  const dataset = await readDataset(path, { workFolder: work.path });
  printReal(name, dataset, await structureOf(dataset, dataset.tables[0] as Table));
}
for (const file of await readdir(join(import.meta.dirname, "invented")))
  for (const block of (await textOf("invented", file)).split(/^## /m).slice(1)) printInvented(block);
