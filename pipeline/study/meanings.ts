import type { Column, Dataset, Table } from "../../intake/types.ts";
import { sum } from "../../runtime/statistics.ts";
import { mentions } from "../builtin/card.ts";
import { isNumeric } from "../builtin/columns.ts";
import { logitsOf } from "./classifier.ts";
import { DURATION, type Evidence, evidenceOf } from "./evidence.ts";

export const ROLES = ["key", "entity", "time", "weight", "design", "trait", "measurement", "outcome", "text"] as const;
export type Role = (typeof ROLES)[number];

/**
 * `natural`: it is what the dataset was made to predict. `after`: it is known only with or after that. `known`: it is an
 * outcome that is known before that. `lag`: it is an earlier value. `censored`: it is a time to an event, cut short for some rows.
 */
export const FLAGS = ["natural", "after", "known", "lag", "censored"] as const;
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
  /** For the models of risks: the classifier's own logit of each role and then each flag, and the figures that it saw. */
  logits: number[];
  figures: number[];
}

export type Meanings = ReadonlyMap<string, Readonly<Meaning>>;

export const LEAST_LOGIT = -8;
const CERTAIN_LOGIT = 12;
const WEIGHT_LINE =
  /\b(sampl\w+|survey|observation|case|probability|frequency|design|analysis|replicate|household|incident|interview) weights?\b|\bweighting\b/i;
const AFTER_LINE =
  /\b(only (known|available|recorded|filled in)|(known|available|recorded|filled in) only) (after|once|when|at the end)|\b(not|never|un) ?(known|available) (before|until|in advance|at (the time of )?prediction)|\b(target|data|label) leak|\bleaks the\b/i;
const EMPTY_NAME = /^(([a-z]|col(umn)?|var|feat(ure)?|attr)?[ _]?\d+|[a-z])$/i;

/** With only `v3` or `k` to read, a meaning was guessed from the column's place. */
export const isNameless = (name: string, { line }: Meaning) => line === undefined && EMPTY_NAME.test(name);

/** The labels that a card gives in so many words, which are too rare for the classifier to be sure of. */
function saidOutright(
  { line = "", words }: Evidence,
  column: Column,
  card: { late: string; hasCensoring: boolean },
): (Role | Flag)[] {
  const isDuration = column.distinct > 10 && isNumeric(column) && DURATION.test(`${words.name.join(" ")} ${line}`);
  const isCutShort =
    isDuration &&
    card.hasCensoring &&
    /\b(to|until|till|of|survival|duration|follow)\b/i.test(line) &&
    !/\b(age|year|prior|before|previous)\b/i.test(line);
  const said: [Role | Flag, boolean][] = [
    ["weight", isNumeric(column) && WEIGHT_LINE.test(line)],
    ["after", AFTER_LINE.test(line) || mentions(card.late, column.name)],
    ["censored", isCutShort],
  ];
  return said.filter(([, holds]) => holds).map(([label]) => label);
}

function recordOf<Key extends string>(keys: readonly Key[], value: (key: Key) => number) {
  return Object.fromEntries(keys.map((key) => [key, value(key)])) as Record<Key, number>;
}

/** Kept for as long as the table is, since the ranking of targets, the study and the side tables all ask. */
const known = new WeakMap<Table, Meanings>();

/** The meaning of each of a table's columns, by its name. */
export function meaningsOf(dataset: Dataset, table: Table): Meanings {
  const meanings = known.get(table) ?? classify(dataset, table);
  known.set(table, meanings);
  return meanings;
}

function classify(dataset: Dataset, table: Table): Meanings {
  const evidence = evidenceOf(dataset, table);
  const scored = logitsOf(evidence);
  const text = dataset.card?.text ?? "";
  // The subjects of the sentences which say that something comes later. A column's own line is about that column alone.
  const late = text
    .split(/(?<=[.!?])\s|\n\s*(?:\n|[-*|\d])/)
    .flatMap((each) => each.split(AFTER_LINE).slice(0, AFTER_LINE.test(each) ? 1 : 0));
  const card = {
    late: late.filter((subject) => !/[:|(]/.test(subject)).join("\n"),
    hasCensoring: /censor/i.test(text),
  };
  return new Map(
    table.columns.map((column, at) => {
      const { line, figures } = evidence[at] as Evidence;
      const said = saidOutright(evidence[at] as Evidence, column, card);
      const logitOf = (label: Role | Flag) => scored[at]?.[label] ?? 0;
      const scale = Math.log(sum(ROLES.map((role) => Math.exp(logitOf(role)))));
      const logits = [...ROLES.map((role) => logitOf(role) - scale), ...FLAGS.map(logitOf)];
      const odds = (label: Role | Flag) =>
        Math.exp(said.includes(label) ? CERTAIN_LOGIT + Math.max(0, scale) : logitOf(label));
      const total = sum(ROLES.map(odds));
      const roles = recordOf(ROLES, (role) => odds(role) / total);
      const flags = recordOf(FLAGS, (flag) => odds(flag) / (1 + odds(flag)));
      const role = ROLES.reduce((best, other) => (roles[other] > roles[best] ? other : best));
      return [
        column.name,
        { line, role, roles, flags, figures, logits: logits.map((logit) => Math.max(logit, LEAST_LOGIT)) },
      ];
    }),
  );
}
