import type { Dataset, Table } from "../../intake/types.ts";
import { sum } from "../../runtime/statistics.ts";
import { logitsOf } from "./classifier.ts";
import { evidenceOf } from "./evidence.ts";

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

function recordOf<Key extends string>(keys: readonly Key[], value: (key: Key) => number) {
  return Object.fromEntries(keys.map((key) => [key, value(key)])) as Record<Key, number>;
}

/** The meaning of each of a table's columns, by its name. */
export function meaningsOf(dataset: Dataset, table: Table): Map<string, Meaning> {
  const evidence = evidenceOf(dataset, table);
  const logits = logitsOf(evidence);
  return new Map(
    table.columns.map(({ name }, at) => {
      const odds = (label: Role | Flag) => Math.exp(logits[at]?.[label] ?? 0);
      const total = sum(ROLES.map(odds));
      const roles = recordOf(ROLES, (role) => odds(role) / total);
      const flags = recordOf(FLAGS, (flag) => odds(flag) / (1 + odds(flag)));
      const role = ROLES.reduce((best, other) => (roles[other] > roles[best] ? other : best));
      return [name, { line: evidence[at]?.line, role, roles, flags }];
    }),
  );
}
