import { basename } from "node:path";
import type { Dataset } from "../../intake/types.ts";
import type { Finding } from "../../task/finding.ts";
import type { Recipe } from "../../task/recipe.ts";
import { splitColumns } from "../../task/schema.ts";
import { noRepairByRule } from "../findings.ts";
import type { Refactor, Revision } from "../roles.ts";
import { plainStory } from "./card.ts";
import { isPlainKey } from "./splits.ts";
import { relativesOf } from "./withheld.ts";

const LARGER_TEST_FRACTION = 0.4;
const DESCRIPTION_CODES = [
  "missing-description",
  "description-disagrees",
  "target-in-description",
  "review-description",
];
const REPEAT_CODES = ["repeated-rows", "repeated-media", "nearly-repeated-rows", "nearly-repeated-media"];

const quoted = (names: string[]) => names.map((name) => `\`${name}\``).join(", ");

async function withhold(
  recipe: Recipe,
  columns: string[],
  reason: string,
  dataset: Dataset,
): Promise<Revision | undefined> {
  const published = (name: string) =>
    !recipe.targets.includes(name) && !recipe.withheld.some(({ column }) => column === name);
  const added = columns.filter(published).map((column) => ({ column, reason }));
  const { source } = recipe;
  const table = dataset.tables.find(({ name }) => source.kind === "table" && name === source.table);
  if (table) {
    const spared = [...columns, ...splitColumns(recipe.split)];
    const leaks = table.columns.filter(({ name }) => columns.includes(name));
    const others = table.columns.filter(({ name }) => published(name) && !spared.includes(name));
    added.push(...(await relativesOf(leaks, others, table, dataset)));
  }
  if (added.length === 0) return undefined;
  const names = added.map(({ column }) => column);
  const sideTables = recipe.sideTables.filter(({ keys }) => !keys.some(({ column }) => names.includes(column)));
  return {
    recipe: { ...recipe, withheld: [...recipe.withheld, ...added], sideTables },
    summary: `Withheld ${quoted(names)}.`,
  };
}

async function apply(
  recipe: Recipe,
  { code, repair, message }: Finding,
  dataset: Dataset,
): Promise<Revision | undefined> {
  if (DESCRIPTION_CODES.includes(code)) {
    // The builder's own sections agree with the files, so the fault is in what was taken from the card.
    const description = { ...recipe.description, story: plainStory(dataset.name) };
    return { recipe: { ...recipe, description }, summary: "Left the card's story out of the description." };
  }
  switch (repair?.kind) {
    case "withhold":
      return withhold(recipe, repair.columns, message, dataset);
    case "split": {
      const by = splitColumns(repair.split);
      const summary = `Changed to a ${repair.split.kind} split${by.length > 0 ? ` on ${quoted(by)}` : ""}.`;
      // Side tables were chosen for the earlier split, and only a time split has a past.
      return {
        recipe: { ...recipe, split: repair.split, sideTables: recipe.sideTables.filter(({ rows }) => rows !== "past") },
        summary,
      };
    }
    case "drop-side-table": {
      const sideTables = recipe.sideTables.filter(({ table }) => table !== basename(repair.file, ".csv"));
      return sideTables.length < recipe.sideTables.length
        ? { recipe: { ...recipe, sideTables }, summary: `Left out ${repair.file}.` }
        : undefined;
    }
    case "metric":
      return { recipe: { ...recipe, metric: repair.metric }, summary: `Changed the metric to ${repair.metric}.` };
    case "enlarge-test":
      return { recipe: { ...recipe, testFraction: LARGER_TEST_FRACTION }, summary: "Held out more rows." };
    default:
      return undefined;
  }
}

/** Makes the repairs that the gates name. */
export const builtinRefactor: Refactor = {
  id: "builtin",
  heeds: ({ repair }) => repair?.kind === "split",
  async repair({ dataset, recipe, defects, warnings }) {
    // Rows that repeat across the split often share an entity, and then any such split is worth a try.
    const repeats = defects.some(({ code }) => REPEAT_CODES.includes(code));
    const splits = warnings.filter(
      ({ repair }) => repair?.kind === "split" && (repeats || isPlainKey(repair.split, dataset)),
    );
    const findings = [...defects, ...splits];
    const firstSplit = findings.find(({ repair }) => repair?.kind === "split");
    const revisions: Revision[] = [];
    for (const finding of findings) {
      if (finding.repair?.kind === "split" && finding !== firstSplit) continue;
      const revision = await apply(revisions.at(-1)?.recipe ?? recipe, finding, dataset);
      if (revision) revisions.push(revision);
    }
    const last = revisions.at(-1);
    if (!last) return { ok: false, defect: noRepairByRule({}) };
    return { ok: true, value: { recipe: last.recipe, summary: revisions.map(({ summary }) => summary).join(" ") } };
  },
};
