import { basename } from "node:path";
import { wordsOf } from "../../intake/names.ts";
import type { Dataset } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import type { Finding } from "../../task/finding.ts";
import type { Recipe } from "../../task/recipe.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import { withoutCopies } from "../copies.ts";
import { hollowTask, noRepairByRule } from "../findings.ts";
import type { Refactor, Revision } from "../roles.ts";
import { hasColumns, type Steering, steeredSplit } from "../steering.ts";
import { type Study, studyOf } from "../study/index.ts";
import { plainStory } from "./card.ts";
import { safeSideTables } from "./side-tables.ts";
import { mainInputsLost } from "./soundness.ts";
import { isPast, relativesOf, withheldFor } from "./withheld.ts";

const LARGER_TEST_FRACTION = 0.4;
const DESCRIPTION_CODES = [
  "missing-description",
  "description-disagrees",
  "target-in-description",
  "review-description",
];
/** Faults that a publisher's own test set may be the cause of. */
const GIVEN_TEST_CODES = ["columns-unlike", "groups-overlap", "times-overlap", "empty-test-set"];
const IGNORED_CODES = ["time-order-ignored", "entity-ignored"];

const quoted = (names: string[]) => names.map((name) => `\`${name}\``).join(", ");

/** The table whose rows a recipe's are, if it takes them whole. */
async function studyIn({ source, targets }: Recipe, dataset: Dataset): Promise<Study | undefined> {
  const table = dataset.tables.find((each) =>
    source.kind === "query"
      ? source.sql.startsWith("SELECT *, ") && source.sql.endsWith(` FROM ${identifier(each.name)}`)
      : source.kind === "table" && each.name === source.table,
  );
  return table && hasColumns(table, targets) ? studyOf(dataset, table) : undefined;
}

/** A column that is named after a leak, or computed from one, is as much a record of the outcome. */
function kinOf(study: Study, leaks: string[]): Recipe["withheld"] {
  const spoken = (name: string) => `${wordsOf(name).join(" ")} `;
  const namesakes = [...study.meanings.keys()].flatMap((column) => {
    const leak = leaks.find((name) => spoken(column).startsWith(spoken(name)));
    return leak && !isPast(study, column) ? [{ column, reason: `It is a form of \`${leak}\`, which leaks.` }] : [];
  });
  return [...relativesOf(study, leaks), ...namesakes];
}

/** Those of `wanted` that the recipe still publishes, once each. */
function unwithheld(recipe: Recipe, wanted: Recipe["withheld"], spared: string[]): Recipe["withheld"] {
  const taken = new Set([...recipe.targets, ...recipe.withheld.map(({ column }) => column), ...spared]);
  return wanted.filter(({ column }) => !taken.has(column) && taken.add(column));
}

function withhold(
  recipe: Recipe,
  columns: string[],
  reason: string,
  kept: string[],
  study?: Study,
): Revision | undefined {
  const named = columns.map((column) => ({ column, reason }));
  const kin = study ? kinOf(study, columns) : [];
  const added = [
    ...unwithheld(recipe, named, kept),
    ...unwithheld(recipe, kin, [...columns, ...kept, ...splitColumns(recipe.split)]),
  ];
  if (added.length === 0) return undefined;
  const names = added.map(({ column }) => column);
  const sideTables = recipe.sideTables.filter(({ keys }) => !keys.some(({ column }) => names.includes(column)));
  return {
    recipe: { ...recipe, withheld: [...recipe.withheld, ...added], sideTables },
    summary: `Withheld ${quoted(names)}.`,
  };
}

/** The withheld key that some published traits give away, if any. It keeps an entity's rows together more surely. */
function keyBehind({ structure }: Study, traits: string[], { withheld }: Recipe): string | undefined {
  const isWithheld = (name: string) => withheld.some(({ column }) => column === name);
  if (traits.some(isWithheld)) return undefined;
  const gives = (key: string, trait: string) =>
    structure.groupings.some((grouping) => grouping.column === key && grouping.traits.includes(trait)) ||
    structure.derived.some(({ column, from }) => column === trait && from.length === 1 && from[0] === key);
  return structure.groupings.find(({ column }) => isWithheld(column) && traits.every((trait) => gives(column, trait)))
    ?.column;
}

async function splitBy(recipe: Recipe, wanted: Split, steering: Steering, study?: Study): Promise<Revision> {
  const key = study && wanted.kind === "group" ? keyBehind(study, splitColumns(wanted), recipe) : undefined;
  const split = key === undefined ? wanted : { ...wanted, column: key };
  const by = splitColumns(split);
  // What is published was chosen for the earlier split. Only a time split has a past, and a forecast knows less.
  const forecast = split.kind === "time" && recipe.split.kind !== "time" ? study : undefined;
  const allowed = forecast && (await safeSideTables(forecast, split));
  const sideTables = recipe.sideTables.flatMap((side) => {
    if (!allowed) return side.rows === "past" && split.kind !== "time" ? [] : [side];
    return allowed
      .filter(({ table }) => table === side.table)
      .map(({ rows, withheld }) => {
        const added = withheld.filter(({ column }) => !side.withheld.some((each) => each.column === column));
        return { ...side, rows, withheld: [...side.withheld, ...added] };
      });
  });
  const needed = [
    ...sideTables.flatMap(({ keys }) => keys.map(({ column }) => column)),
    recipe.queryColumn ?? [],
  ].flat();
  const unknown = forecast ? unwithheld(recipe, withheldFor(forecast, recipe.targets, split, steering), needed) : [];
  return {
    recipe: { ...recipe, split, sideTables, withheld: [...recipe.withheld, ...unknown] },
    summary: `Changed to a ${split.kind} split${by.length > 0 ? ` on ${quoted(by)}` : ""}.`,
  };
}

async function apply(
  recipe: Recipe,
  { code, repair, message }: Finding,
  dataset: Dataset,
  steering: Steering,
  study?: Study,
): Promise<Revision | undefined> {
  const { given, ...ownSplit } = recipe.split;
  if (given && (GIVEN_TEST_CODES.includes(code) || repair?.kind === "enlarge-test")) {
    return { recipe: { ...recipe, split: ownSplit }, summary: "Gave up the publisher's test set." };
  }
  if (DESCRIPTION_CODES.includes(code)) {
    // The builder's own sections agree with the files, so the fault is in what was taken from the card.
    const description = { ...recipe.description, story: plainStory(dataset.name) };
    return { recipe: { ...recipe, description }, summary: "Left the card's story out of the description." };
  }
  switch (repair?.kind) {
    case "withhold": {
      // A forecast is of given times, so its clock stays. A row's number that stands for one may go.
      const clock = recipe.split.kind === "time" && recipe.source.kind === "table" ? splitColumns(recipe.split) : [];
      // What follows from a key, such as a firm's sector, is an honest feature. What follows from a leak is not.
      return withhold(
        recipe,
        repair.columns,
        message,
        [...(steering.keep ?? []), ...clock],
        IGNORED_CODES.includes(code) ? undefined : study,
      );
    }
    case "split":
      return splitBy(recipe, repair.split, steering, study);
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
  // A column that leaks looks like an entity too, since rows that share its value share their label.
  const leaks = others.flatMap(({ repair }) => (repair?.kind === "withhold" ? repair.columns : []));
  const sound = splits.filter(({ columns }) => !columns.some((name) => leaks.includes(name)));
  if (steeredSplit(steering)) {
    const ignored = splits.filter(({ code }) => IGNORED_CODES.includes(code));
    return [
      ...others,
      ...ignored.map((one): Finding => ({ ...one, repair: { kind: "withhold", columns: one.columns } })),
    ];
  }
  const chosen = sound.find(({ code }) => code === "time-order-ignored") ?? sound[0];
  return chosen ? [...others, chosen] : others;
}

/** Makes the repairs that the gates name. */
export const builtinRefactor: Refactor = {
  id: "builtin",
  async repair({ dataset, steering, recipe, defects }) {
    const revisions: Revision[] = [];
    // Copies are named by their ids, which any other change deals afresh. So they are dropped last, and alone.
    const { copies: _, ...whole } = recipe;
    const study = await studyIn(recipe, dataset);
    for (const finding of withOneSplit(defects, steering)) {
      const revision = await apply(revisions.at(-1)?.recipe ?? whole, finding, dataset, steering, study);
      if (revision) revisions.push(revision);
    }
    const last = revisions.at(-1);
    const columns =
      last && study ? mainInputsLost(study, { before: recipe, after: last.recipe, defects }, steering) : [];
    if (columns.length > 0) return { ok: false, defect: hollowTask({ columns }) };
    const value = last
      ? { recipe: last.recipe, summary: revisions.map(({ summary }) => summary).join(" ") }
      : withoutCopies(recipe, defects);
    return value ? { ok: true, value } : { ok: false, defect: noRepairByRule({}) };
  },
};
