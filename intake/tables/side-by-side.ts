import { freeName, wordsOf } from "../names.ts";
import { sourceOf } from "../readers/reader.ts";
import type { Staging } from "../staging.ts";
import { indexIn, type Part } from "./draft.ts";

const FEATURES = /^(x|features|inputs|data)$/;
const TARGETS = /^(y|labels?|targets?)$/;

/** A part's path without the word that gives its role, or nothing if it has no such word. */
function nameWithout(part: Part, role: RegExp): string | undefined {
  const words = wordsOf(sourceOf({ ...part, file: part.file.replace(/\.\w+$/, "") }));
  const at = words.findLastIndex((word) => role.test(word));
  return at < 0 ? undefined : words.toSpliced(at, 1).join();
}

function areTargetsOf(targets: Part, features: Part): boolean {
  const name = nameWithout(features, FEATURES);
  if (targets === features || name === undefined || name !== nameWithout(targets, TARGETS)) return false;
  // Files that share a column are joined by it, as related tables.
  const sharesColumn =
    features.header !== "none" && targets.columns.some((column) => indexIn(features, column.name) !== undefined);
  return targets.rows === features.rows && !sharesColumn;
}

/** Joins X_train.csv with y_train.csv and the like, whose rows match by position alone. */
export async function joinSideBySide(staging: Staging, parts: Part[]): Promise<Part[]> {
  let result = parts;
  for (const features of parts) {
    const targets = result.find((part) => areTargetsOf(part, features));
    if (targets === undefined) continue;
    const names = features.columns.map((column) => column.name);
    for (const { name } of targets.columns) names.push(freeName(targets.header === "none" ? "target" : name, names));
    const side = (part: Part) => `(SELECT ${part.columns.map(({ index }) => `c${index}`)} FROM ${part.table})`;
    const { table } = await staging.stageQuery(
      `SELECT * FROM ${side(features)} AS a POSITIONAL JOIN ${side(targets)} AS b`,
      names.length,
    );
    const joined: Part = {
      ...features,
      table,
      columns: [...features.columns, ...targets.columns].map(({ type }, index) => ({
        name: names[index] ?? "",
        index,
        type,
      })),
      companion: targets.file,
      notes: [...features.notes, ...targets.notes, `Put the columns of ${sourceOf(targets)} beside it, row by row.`],
    };
    result = result.filter((part) => part !== targets).map((part) => (part === features ? joined : part));
  }
  return result;
}
