// The examples that one labelled table gives.
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { canBeTarget } from "../../pipeline/builtin/columns.ts";
import { evidenceOf } from "../../pipeline/study/evidence.ts";
import { columnFigures, type Described, formsOf, pairFigures } from "../../pipeline/study/figures.ts";
import type { Structure } from "../../pipeline/study/structure.ts";

/** A wide table gives only this many of its plain inputs, and this many of its outcomes as targets. */
const MOST_INPUTS = 40;
const MOST_TARGETS = 4;

const rounded = (figures: number[]) => figures.map((figure) => Number(figure.toFixed(3)));

/** Many tables come with no card. R's have their target first, and about half of the others have it last. */
export function examplesOf(name: string, labelled: Map<string, string[]>, dataset: Dataset, structure: Structure) {
  const table = dataset.tables[0] as Table;
  const labelsOf = (column: Column) => labelled.get(column.name) ?? ["input"];
  const has = (label: string) => (column: Column) => Number(labelsOf(column).includes(label));
  const inputs = table.columns.filter(({ name }) => !labelled.has(name));
  const skipped = inputs.filter((_, at) => at % Math.ceil(inputs.length / MOST_INPUTS) !== 0);
  const columns = structure.sample.columns.filter(({ column }) => !skipped.some(({ name }) => name === column.name));
  const measured = columns.map((cells) => rounded(columnFigures(cells, structure)));
  const targets = columns
    .filter(({ column }) => has("outcome")(column) && !has("censored")(column) && canBeTarget(column, table))
    .sort((a, b) => has("natural")(b.column) - has("natural")(a.column))
    .slice(0, MOST_TARGETS);

  const { card } = dataset;
  const moved = { ...table, columns: table.columns.toSorted((a, b) => has("natural")(a) - has("natural")(b)) };
  const plain = { ...dataset, card: card && { ...card, text: card.text.replace("R Documentation", "Notes") } };
  const views = [
    ["card", dataset, table],
    ["bare", { name: "" }, table],
    ["plain", plain, table],
    ["moved", plain, moved],
    ["moved bare", { name: "" }, moved],
  ] as const;
  return views.flatMap(([kind, known, shown]) => {
    const evidence = new Map(evidenceOf(known, shown).map((each, at) => [shown.columns[at]?.name, each]));
    const described = (cells: Described["cells"]) => ({ cells, line: evidence.get(cells.name)?.line });
    return columns.map((cells, at) => ({
      table: name,
      name: cells.name,
      kind,
      labels: labelsOf(cells.column),
      words: evidence.get(cells.name)?.words,
      figures: rounded(evidence.get(cells.name)?.figures ?? []),
      measured: measured[at],
      forms: formsOf(cells.name, structure),
      isUsable: canBeTarget(cells.column, table),
      pairs: Object.fromEntries(
        (shown === table && kind !== "plain" ? targets : [])
          .filter((target) => target !== cells)
          .map((target) => [target.name, rounded(pairFigures(described(cells), described(target), structure))]),
      ),
    }));
  });
}
