import type { Dataset, Table } from "../intake/types.ts";
import { inputError } from "../runtime/errors.ts";
import { requireMetric } from "../task/metrics/index.ts";
import type { Recipe } from "../task/recipe.ts";
import type { Split } from "../task/schema.ts";
import type { RecipeColumns } from "./recipe-columns.ts";

/** What the user asked for. Roles are told, and then code holds them to it. */
export interface Steering {
  targets?: string[];
  metric?: string;
  group?: string[];
  time?: string[];
  drop?: string[];
  /** Columns that are known at prediction time, so no recipe or repair may withhold them. The gates still judge the task. */
  keep?: string[];
  goal?: string;
}

const COLUMNS_SHOWN = 40;

export function hasColumns(table: Table, names: readonly string[]): boolean {
  return names.every((name) => table.columns.some((column) => column.name === name));
}

/** A flag's value is a column's name in any letter case, or several names with commas between them. */
function resolveColumns(dataset: Dataset, flag: string, given: string[] | undefined): string[] | undefined {
  if (!given?.length) return undefined;
  const names = [...new Set(dataset.tables.flatMap((table) => table.columns.map((column) => column.name)))];
  const find = (text: string) => {
    const alike = names.filter((name) => name.toLowerCase() === text.trim().toLowerCase());
    return names.includes(text) ? text : alike.length === 1 ? alike[0] : undefined;
  };
  const require = (text: string) => {
    const name = find(text);
    if (name !== undefined) return name;
    const shown = names.slice(0, COLUMNS_SHOWN).join(", ") + (names.length > COLUMNS_SHOWN ? ", ..." : "");
    const message = `${flag} names "${text}", but the columns of ${dataset.name} are: ${shown}.`;
    throw inputError("unknown-column", message, "Use one of those names; `heldout inspect` shows them all.");
  };
  return [...new Set(given.flatMap((text) => find(text) ?? text.split(",").map(require)))];
}

/** Refuses what is wrong whatever the dataset, and spells the metric our way. */
export function checkSteering(steering: Steering): Steering {
  if (steering.group?.length && steering.time?.length) {
    throw inputError("two-splits", "--group and --time ask for different splits.", "Give one of them.");
  }
  return { ...steering, metric: steering.metric === undefined ? undefined : requireMetric(steering.metric).name };
}

/** Spells the columns as the dataset does, and refuses those that it lacks. */
export function resolveSteering(steering: Steering, dataset: Dataset): Steering {
  const targets = resolveColumns(dataset, "--target", steering.targets);
  const group = resolveColumns(dataset, "--group", steering.group);
  const time = resolveColumns(dataset, "--time", steering.time);
  const drop = resolveColumns(dataset, "--drop", steering.drop);
  const dropped = drop?.find((name) => targets?.includes(name));
  if (dropped) throw inputError("target-dropped", `"${dropped}" is given to both --target and --drop.`, "Choose one.");
  const keep = resolveColumns(dataset, "--keep", steering.keep);
  for (const [flag, names] of Object.entries({ "--drop": drop, "--target": targets })) {
    const both = keep?.find((name) => names?.includes(name));
    if (both) throw inputError("bad-setting", `"${both}" is given to both --keep and ${flag}.`, "Choose one.");
  }
  const together = [...(targets ?? []), ...(group ?? time ?? [])];
  if (!dataset.tables.some((table) => hasColumns(table, together))) {
    const message = `No one table of ${dataset.name} has all of: ${together.join(", ")}.`;
    throw inputError("columns-apart", message, "Name columns of one table, or join the tables in a --recipe.");
  }
  return { ...steering, targets, group, time, drop, keep };
}

export function steeredSplit({ group, time }: Steering): Split | undefined {
  const columns = group ?? time;
  return columns && { kind: group ? "group" : "time", column: columns.length === 1 ? columns[0] : columns };
}

/** The recipe without these columns, in whichever of its tables has them. */
export function withholding(recipe: Recipe, wanted: Recipe["withheld"], columns: RecipeColumns): Recipe {
  const withWanted = (withheld: Recipe["withheld"], present: string[] = []) => {
    const published = new Set(present).difference(new Set(withheld.map(({ column }) => column)));
    return [...withheld, ...wanted.filter(({ column }) => published.delete(column))];
  };
  return {
    ...recipe,
    withheld: withWanted(recipe.withheld, columns.rows),
    sideTables: recipe.sideTables.map((side, at) => ({
      ...side,
      withheld: withWanted(side.withheld, columns.sideTables[at]),
    })),
  };
}

function publishing(recipe: Recipe, kept: string[] = []): Recipe {
  const others = (withheld: Recipe["withheld"]) => withheld.filter(({ column }) => !kept.includes(column));
  return {
    ...recipe,
    withheld: others(recipe.withheld),
    sideTables: recipe.sideTables.map((side) => ({ ...side, withheld: others(side.withheld) })),
  };
}

/** The recipe, changed wherever it departs from what the user asked for. */
export function steer(recipe: Recipe, steering: Steering, columns: RecipeColumns): Recipe {
  const dropped = (steering.drop ?? []).map((column) => ({ column, reason: "Dropped on request." }));
  const asked = steeredSplit(steering);
  return {
    ...withholding(publishing(recipe, steering.keep), dropped, columns),
    targets: steering.targets ?? recipe.targets,
    ...(steering.keep && { knownColumns: steering.keep }),
    ...(steering.metric && { metric: steering.metric, customMetric: undefined }),
    // A forecast keeps its horizon and gap.
    split: asked && asked.kind !== recipe.split.kind ? asked : { ...recipe.split, ...asked },
  };
}
