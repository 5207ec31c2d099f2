import { isSubjectName } from "../../intake/names.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { meaningOf } from "../builtin/card.ts";
import { isCalendarPart, isMoment, isProse, isRowKey, namedLikeKey } from "../builtin/columns.ts";

export const ROLES = ["key", "entity", "time", "weight", "design", "trait", "measurement", "outcome", "text"] as const;
export type Role = (typeof ROLES)[number];

/**
 * `natural`: it is what the dataset was made to predict. `after`: it is known only with or after that. `derived`: it is
 * computed from other columns. `lag`: it is an earlier value. `censored`: it is a time to an event, cut short for some rows.
 */
export const FLAGS = ["natural", "after", "derived", "lag", "censored"] as const;
export type Flag = (typeof FLAGS)[number];

/** What a column's name, the card and the column's profile suggest. No row is read for it. */
export interface Meaning {
  /** What the card says that the column holds. */
  line?: string;
  /** The likeliest of `roles`. */
  role: Role;
  /** Probabilities, which sum to one. */
  roles: Record<Role, number>;
  /** The probability of each, on its own. */
  flags: Record<Flag, number>;
}

function roleOf(column: Column, table: Table): Role {
  if (isRowKey(column, table)) return "key";
  if (isMoment(column) || isCalendarPart(column)) return "time";
  if (isSubjectName(column.name) || namedLikeKey(column)) return "entity";
  return isProse(column) ? "text" : "measurement";
}

/** The meaning of each of a table's columns, by its name. */
export function meaningsOf({ card }: Dataset, table: Table): Map<string, Meaning> {
  return new Map(
    table.columns.map((column) => {
      const role = roleOf(column, table);
      const roles = Object.fromEntries(ROLES.map((each) => [each, Number(each === role)])) as Meaning["roles"];
      const flags = Object.fromEntries(FLAGS.map((flag) => [flag, 0])) as Meaning["flags"];
      return [column.name, { line: meaningOf(card, column.name), role, roles, flags }];
    }),
  );
}
