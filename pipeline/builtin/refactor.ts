import { basename } from "node:path";
import type { Dataset, Table } from "../../intake/types.ts";
import type { Finding } from "../../task/finding.ts";
import type { Recipe } from "../../task/recipe.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import { withoutCopies } from "../copies.ts";
import { noRepairByRule } from "../findings.ts";
import type { Refactor, Revision } from "../roles.ts";
import { type Steering, steeredSplit } from "../steering.ts";
import { plainStory } from "./card.ts";
import { chooseSideTables } from "./side-tables.ts";
import { keyBehind } from "./splits.ts";
import { relativesOf } from "./withheld.ts";

const LARGER_TEST_FRACTION = 0.4;
const DESCRIPTION_CODES = [
  "missing-description",
  "description-disagrees",
  "target-in-description",
  "review-description",
];
const IGNORED_CODES = ["time-order-ignored", "entity-ignored"];

const quoted = (names: string[]) => names.map((name) => `\`${name}\``).join(", ");

function tableOf({ source }: Recipe, dataset: Dataset): Table | undefined {
  return dataset.tables.find(({ name }) => source.kind === "table" && name === source.table);
}

async function withhold(
  recipe: Recipe,
  columns: string[],
  reason: string,
  dataset: Dataset,
  withRelatives: boolean,
): Promise<Revision | undefined> {
  const published = (name: string) =>
    !recipe.targets.includes(name) && !recipe.withheld.some(({ column }) => column === name);
  const added = columns.filter(published).map((column) => ({ column, reason }));
  const table = tableOf(recipe, dataset);
  if (table && withRelatives) {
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

async function splitBy(recipe: Recipe, wanted: Split, dataset: Dataset): Promise<Revision> {
  const table = tableOf(recipe, dataset);
  const withheld = table?.columns.filter(({ name }) => recipe.withheld.some(({ column }) => column === name)) ?? [];
  const isTraits = wanted.kind === "group" && !withheld.some(({ name }) => splitColumns(wanted).includes(name));
  const key = table && isTraits ? await keyBehind(splitColumns(wanted), withheld, table, dataset) : undefined;
  const split = key === undefined ? wanted : { ...wanted, column: key };
  const by = splitColumns(split);
  // Side tables were chosen for the earlier split. Only a time split has a past, and in a forecast they may hold the future.
  const allowed =
    table && split.kind === "time" && recipe.split.kind !== "time" && chooseSideTables(dataset, table, split);
  const sideTables = recipe.sideTables.flatMap((side) => {
    if (!allowed) return side.rows === "past" && split.kind !== "time" ? [] : [side];
    return allowed.filter(({ table }) => table === side.table).map(({ rows }) => ({ ...side, rows }));
  });
  return {
    recipe: { ...recipe, split, sideTables },
    summary: `Changed to a ${split.kind} split${by.length > 0 ? ` on ${quoted(by)}` : ""}.`,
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
      // What follows from a key, such as a firm's sector, is an honest feature. What follows from a leak is not.
      return withhold(recipe, repair.columns, message, dataset, !IGNORED_CODES.includes(code));
    case "split":
      return splitBy(recipe, repair.split, dataset);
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

/**
 * A recipe has one split, so one finding may change it: that of a time before that of an entity, since a forecast may
 * have its entities on both sides. Where the user chose the split, an ignored key is withheld instead.
 */
function withOneSplit(findings: Finding[], steering: Steering): Finding[] {
  const splits = findings.filter(({ repair }) => repair?.kind === "split");
  const others = findings.filter((finding) => !splits.includes(finding));
  if (steeredSplit(steering)) {
    const ignored = splits.filter(({ code }) => IGNORED_CODES.includes(code));
    return [
      ...others,
      ...ignored.map((one): Finding => ({ ...one, repair: { kind: "withhold", columns: one.columns } })),
    ];
  }
  const chosen = splits.find(({ code }) => code === "time-order-ignored") ?? splits[0];
  return chosen ? [...others, chosen] : others;
}

/** Makes the repairs that the gates name. */
export const builtinRefactor: Refactor = {
  id: "builtin",
  async repair({ dataset, steering, recipe, defects }) {
    const revisions: Revision[] = [];
    // Copies are named by their ids, which any other change deals afresh. So they are dropped last, and alone.
    const { copies: _, ...whole } = recipe;
    for (const finding of withOneSplit(defects, steering)) {
      const revision = await apply(revisions.at(-1)?.recipe ?? whole, finding, dataset);
      if (revision) revisions.push(revision);
    }
    const last = revisions.at(-1);
    const value = last
      ? { recipe: last.recipe, summary: revisions.map(({ summary }) => summary).join(" ") }
      : withoutCopies(recipe, defects);
    return value ? { ok: true, value } : { ok: false, defect: noRepairByRule({}) };
  },
};
