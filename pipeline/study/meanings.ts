import type { Column, Dataset, Table } from "../../intake/types.ts";
import { sum } from "../../runtime/statistics.ts";
import { mentions } from "../builtin/card.ts";
import { isNumeric } from "../builtin/columns.ts";
import { outputsOf, probabilityOf } from "./classifier.ts";
import { evidenceOf, outlinesOf } from "./evidence.ts";
import { columnFigures } from "./figures.ts";
import type { Structure } from "./structure.ts";

/** What the classifier tells apart, by the role that each belongs to. scripts/roles/README.md defines them. */
const LABELS = {
  key: ["key"],
  entity: ["entity"],
  time: ["time"],
  weight: ["weight"],
  design: ["design"],
  trait: ["trait"],
  text: ["text"],
  measurement: ["measurement", "lag", "after"],
  outcome: ["censored", "natural", "outcome", "known"],
} as const;
export type Role = keyof typeof LABELS;
type Label = (typeof LABELS)[Role][number];
export const ROLES = Object.keys(LABELS) as Role[];
const IN_ORDER: Label[] = Object.values(LABELS).flat();

export interface Meaning {
  /** What the card says that the column holds. */
  line?: string;
  /** The likeliest of `roles`. */
  role: Role;
  /** Probabilities, which sum to one. */
  roles: Record<Role, number>;
  /**
   * The probability that it is what the dataset was gathered to explain, that it is an outcome which is worth predicting,
   * that it is known only afterwards and is no good target, and that it is an outcome's earlier value.
   */
  flags: Record<"natural" | "sensible" | "after" | "lag", number>;
  /** The probability that a reviewer accepts it as a target. */
  accepted: number;
  /** Whether the card says in so many words that it is known only afterwards. */
  isSaidLate: boolean;
  /** The weights that make, of its figures beside a target, the logits of its being a leak and of its being needed. */
  beside: Record<"leak" | "need", number[]>;
}

export type Meanings = ReadonlyMap<string, Readonly<Meaning>>;

const WEIGHT_LINE =
  /\b(sampl\w+|survey|observation|case|probability|frequency|design|analysis|replicate|household|incident|interview) weights?\b|\bweighting\b/i;
const AFTER_LINE =
  /\b(only (known|available|recorded|filled in)|(known|available|recorded|filled in) only) (after|once|when|at the end)|\b(not|never|un) ?(known|available) (before|until|in advance|at (the time of )?prediction)|\b(target|data|label) leak|\bleaks the\b/i;
const TIME_TO_EVENT = /\b(time|duration|days|weeks|months) (to|until|till)\b|\b(survival|follow.?up) time\b/i;
/** An event's indicator is often described by the time that it ends. */
const FEW_VALUES = 10;
const EMPTY_NAME = /^(([a-z]|col(umn)?|var|feat(ure)?|attr)?[ _]?\d+|[a-z])$/i;

/** With only `v3` or `k` to read, a meaning was guessed from the column's place. */
export const isNameless = (name: string, { line }: Meaning) => line === undefined && EMPTY_NAME.test(name);

/** The subjects of the sentences which say that something comes later. A column's own line is about that column alone. */
function lateSubjects(card: string): string {
  return card
    .split(/(?<=[.!?])\s|\n\s*(?:\n|[-*|\d])/)
    .flatMap((each) => each.split(AFTER_LINE).slice(0, AFTER_LINE.test(each) ? 1 : 0))
    .filter((subject) => !/[:|(]/.test(subject))
    .join("\n");
}

/** The label that a card gives in so many words. Those are too rare for the classifier to be sure of. */
function saidOutright(column: Column, line: string, card: { late: string; isCensored: boolean }): Label | undefined {
  if (AFTER_LINE.test(line) || mentions(card.late, column.name)) return "after";
  if (!isNumeric(column)) return undefined;
  if (card.isCensored && column.distinct > FEW_VALUES && TIME_TO_EVENT.test(line)) return "after";
  return WEIGHT_LINE.test(line) ? "weight" : undefined;
}

/** The meaning of each of a table's columns, by its name. Without the `structure`, it goes by words and types alone. */
export function classify(dataset: Dataset, table: Table, structure?: Structure): Meanings {
  const { evidence, lines } = evidenceOf(dataset, outlinesOf(table));
  const outputs = outputsOf(
    evidence,
    structure?.sample.columns.map((cells) => columnFigures(cells, table, structure)),
  );
  const text = dataset.card?.text ?? "";
  const card = { late: lateSubjects(text), isCensored: /censor/i.test(text) };
  return new Map(
    table.columns.map((column, at) => {
      const [line, output = []] = [lines.get(column.name), outputs[at]];
      const said = saidOutright(column, line ?? "", card);
      const odds = (label: Label) =>
        said ? Number(label === said) : Math.exp(output[IN_ORDER.indexOf(label)] as number);
      const chanceOf = (...labels: Label[]) => sum(labels.map(odds)) / sum(IN_ORDER.map(odds));
      const roles = Object.fromEntries(ROLES.map((role) => [role, chanceOf(...LABELS[role])])) as Meaning["roles"];
      const [accepted = 0, ...weights] = output.slice(IN_ORDER.length);
      const sensible = chanceOf("natural", "outcome", "known");
      const meaning: Meaning = {
        line,
        role: ROLES.reduce((best, other) => (roles[other] > roles[best] ? other : best)),
        roles,
        flags: {
          natural: chanceOf("natural"),
          sensible,
          after: chanceOf("after", "censored"),
          lag: chanceOf("lag"),
        },
        // Reviewers were shown only likely targets, so their verdict alone is too kind to the others.
        accepted: said ? 0 : (2 * probabilityOf(accepted) + sensible) / 3,
        isSaidLate: said === "after",
        beside: { leak: weights.slice(0, weights.length / 2), need: weights.slice(weights.length / 2) },
      };
      return [column.name, meaning];
    }),
  );
}

/** Kept for as long as the table is, since the ranking of targets and the side tables both ask. */
const worded = new WeakMap<Table, Meanings>();

/** What can be said of a table's columns before any row is read. Its study knows better. */
export function meaningsOf(dataset: Dataset, table: Table): Meanings {
  const meanings = worded.get(table) ?? classify(dataset, table);
  worded.set(table, meanings);
  return meanings;
}
