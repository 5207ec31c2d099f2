import { z } from "zod";
import type { HeldoutError } from "../runtime/errors.ts";
import { splitSchema } from "./schema.ts";

/** A change to a recipe that would remove a finding, in a form that code can apply. */
const repairSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("withhold"), columns: z.array(z.string()) }),
  z.object({ kind: z.literal("split"), split: splitSchema }),
  z.object({ kind: z.literal("drop-side-table"), file: z.string() }),
  z.object({ kind: z.literal("metric"), metric: z.string() }),
  z.object({ kind: z.literal("enlarge-test") }),
  z.object({ kind: z.literal("drop-copies"), ids: z.array(z.string()) }),
  /** The idea itself is at fault, so it goes back to the Designer. */
  z.object({ kind: z.literal("redesign") }),
]);
export type Repair = z.infer<typeof repairSchema>;

const currentSchema = z.object({
  /** Stable, in kebab case. */
  code: z.string(),
  /** The evidence, in a sentence for a person or a model. Code decides nothing by it. */
  message: z.string(),
  /** The next thing to do. */
  fix: z.string(),
  repair: repairSchema.optional(),
  /** The columns concerned. */
  columns: z.array(z.string()),
  /** The numbers behind the message, by name and unrounded. A share runs from 0 to 1. */
  figures: z.record(z.string(), z.number()),
  /** A script that shows the flaw. It was written without the answers. */
  script: z.string().optional(),
  /** The same sentences with `…` for each test answer. Present only where they quote one. */
  withoutAnswers: z.object({ message: z.string(), fix: z.string() }).optional(),
  /** Marks a finding that was stored before findings had facts, so that nothing says what it quotes. */
  sentencesOnly: z.literal(true).optional(),
});

/** A defect, which rejects a task, or a warning, which does not. Make one with `defineFinding`. */
export type Finding = z.infer<typeof currentSchema>;

/** Reads a stored finding. One without `figures` is from the first release: see `first-release.ts`. */
export const findingSchema = currentSchema
  .partial({ columns: true, figures: true })
  .transform(
    ({ columns = [], figures, ...finding }): Finding =>
      figures ? { ...finding, columns, figures } : { ...finding, columns, figures: {}, sentencesOnly: true },
  );

/** Text that says nothing about a test answer, such as a file's name or a training cell. Any string fits it. */
export type Public = string & { readonly isPublic?: true };

/** A value that is a test answer or gives one away. A wording can read it only through its `show` parameter. */
export class Secret<Value = string> {
  readonly #value: Value;
  readonly #standIn: string;

  constructor(value: Value, standIn = "…") {
    this.#value = value;
    this.#standIn = standIn;
  }

  static readonly reveal: Show = (fact, format = String) => format(fact instanceof Secret ? fact.#value : fact);
  static readonly hide: Show = (fact, format = String) => (fact instanceof Secret ? fact.#standIn : format(fact));
}

export type Show = <Value>(fact: Secret<Value> | Value, format?: (value: Value) => string) => string;

/** For a sentence that was written elsewhere, such as an error's, and may quote an answer: its quotations are secret. */
export function withSecretQuotes(sentence: string): Secret {
  return new Secret(sentence, sentence.replace(/`[^`]*`|"(?:\\.|[^"\\])*"/g, "…"));
}

export interface Wording {
  message: string;
  fix: string;
  repair?: Repair;
}

/** Refuses a fact of type `string`, so that whoever defines a finding must decide whether the text can be an answer. */
type Classified<Facts> = Facts extends Secret<unknown> | Repair
  ? Facts
  : Facts extends string
    ? string extends Facts
      ? "isPublic" extends keyof Facts
        ? Facts
        : "Declare this fact as Public or as Secret"
      : Facts
    : Facts extends object
      ? { [Name in keyof Facts]: Classified<Facts[Name]> }
      : Facts;

/**
 * Defines a finding by its code and its wording, and returns the function that a check calls with the facts. The facts
 * named `column` or `columns` become the finding's `columns`, and those that are numbers its `figures`. The wording is
 * run twice, with each `Secret` shown and then hidden.
 */
export function defineFinding<Facts extends object = object>(
  code: string,
  word: (facts: Facts, show: Show) => Wording,
): (facts: Classified<Facts>) => Finding {
  return (given) => {
    const facts = given as Facts & { column?: string; columns?: string[] };
    const { message, fix, repair } = word(facts, Secret.reveal);
    const hidden = word(facts, Secret.hide);
    const quotesAnswers = hidden.message !== message || hidden.fix !== fix;
    return {
      code,
      message,
      fix,
      ...(repair && { repair }),
      columns: facts.columns ?? (facts.column === undefined ? [] : [facts.column]),
      figures: Object.fromEntries(Object.entries(given as object).filter(([, value]) => Number.isFinite(value))),
      ...(quotesAnswers && { withoutAnswers: { message: hidden.message, fix: hidden.fix } }),
    };
  };
}

/** An error as a finding, with the error's own code and sentences. Pass a `Secret` message if it can quote an answer. */
export function findingFromError(
  { code, message, remedy }: Pick<HeldoutError, "code" | "remedy"> & { message: Public | Secret },
  repair?: Repair,
): Finding {
  return defineFinding(code, (_, show) => ({ message: show(message), fix: remedy, repair }))({});
}
