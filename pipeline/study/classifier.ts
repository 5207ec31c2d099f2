// Applies the models that scripts/roles/ fits, which explains them.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { z } from "zod";
import { sum } from "../../runtime/statistics.ts";
import type { Evidence } from "./evidence.ts";

const HALF_WEIGHT_WORD = 8;
const SHORTEST_WORD = 3;
const ENDING_WORTH = 0.75;
/** Longer runs of letters are codes or sequences. */
const LONGEST_WORD = 40;

/** A leaf, or else an input's place, a threshold, and the trees for at most that and for more. */
type Tree = number | [number, number, Tree, Tree];

/** Its logit is a weighted sum of its inputs and of a final 1, plus a leaf of each tree. */
const riskSchema = z.object({ weights: z.array(z.number()), trees: z.array(z.custom<Tree>()) });

const modelSchema = z.object({
  format: z.literal(2),
  labels: z.array(z.string()),
  pieces: z.array(z.string()),
  /** A signed byte for each piece and label, in units of `step`. */
  scores: z.string().transform((text) => new Int8Array(Buffer.from(text, "base64"))),
  step: z.number(),
  /** For a whole name, without its spaces: how surely it is an outcome, and how surely not. */
  names: z.record(z.string(), z.array(z.number())).transform((names) => new Map(Object.entries(names))),
  /** For each label: the weights of a column's inputs, and then an intercept. */
  weights: z.array(z.array(z.number())),
  sensible: riskSchema,
  natural: riskSchema,
  leak: riskSchema,
});

function readModel() {
  const stored = gunzipSync(readFileSync(new URL("roles.json.gz", import.meta.url)));
  const model = modelSchema.parse(JSON.parse(stored.toString()));
  return { ...model, places: new Map(model.pieces.map((piece, place) => [piece, place])) };
}
type Model = ReturnType<typeof readModel>;
let loaded: Model | undefined;

/** The cut into the longest pieces that the model has. Names run words together, so a whole word may follow another. */
function piecesOf(word: string, { places }: Model): { place: number; length: number }[] {
  const best = [{ worth: 0, pieces: [] as ReturnType<typeof piecesOf> }];
  for (let end = 1; end <= word.length; end++) {
    const cuts = best.flatMap(({ worth, pieces }, start) => {
      const part = word.slice(start, end);
      const { length } = part;
      const whole = start === 0 || length >= SHORTEST_WORD ? places.get(part) : undefined;
      const place = whole ?? (start > 0 ? places.get(`##${part}`) : undefined);
      const gain = (whole === undefined ? ENDING_WORTH : 1) * length ** 2;
      return place === undefined ? [] : [{ worth: worth + gain, pieces: [...pieces, { place, length }] }];
    });
    // The model has every letter, so there is always a cut.
    best.push(cuts.reduce((a, b) => (b.worth > a.worth ? b : a)));
  }
  return best.at(-1)?.pieces ?? [];
}

function scoresOf(words: string[], model: Model): number[] {
  const { labels, scores, step } = model;
  const weights = words.map((_, at) => 1 / (1 + at / HALF_WEIGHT_WORD));
  const weighted = words.flatMap((word, at) => {
    const pieces = piecesOf(word.slice(0, LONGEST_WORD), model);
    const scale = Math.hypot(...pieces.map(({ length }) => length)) * Math.hypot(...weights);
    const weight = (step * (weights[at] ?? 0)) / scale;
    return pieces.map(({ place, length }) => ({ start: place * labels.length, weight: weight * length }));
  });
  return labels.map((_, label) => sum(weighted.map(({ start, weight }) => weight * (scores[start + label] ?? 0))));
}

/** For each of one table's columns, the logit of every role and flag. */
export function logitsOf(columns: Evidence[]): Record<string, number>[] {
  loaded ??= readModel();
  const model = loaded;
  const outcome = model.labels.indexOf("outcome");
  const scored = columns.map(({ words, figures }) => {
    const [name, line] = [scoresOf(words.name, model), scoresOf(words.line, model)];
    const recalled = model.names.get(words.name.join("")) ?? [0, 0];
    const alone = [...name, ...recalled, 1].map((score) => (words.line.length === 0 ? score : 0));
    return {
      scores: [...name, ...line, ...recalled, ...alone],
      figures,
      asOutcome: (name[outcome] ?? 0) + (line[outcome] ?? 0),
    };
  });
  const best = Math.max(...scored.map(({ asOutcome }) => asOutcome));
  return scored.map(({ scores, figures, asOutcome }) => {
    const inputs = [...scores, best - asOutcome, ...figures, 1];
    const logits = model.weights.map((weights) => sum(weights.map((weight, at) => weight * (inputs[at] as number))));
    return Object.fromEntries(model.labels.map((label, at) => [label, logits[at] as number]));
  });
}

export function probabilityOf(risk: "sensible" | "natural" | "leak", inputs: number[]): number {
  loaded ??= readModel();
  const { weights, trees } = loaded[risk];
  const leafOf = (tree: Tree): number =>
    typeof tree === "number" ? tree : leafOf((inputs[tree[0]] as number) <= tree[1] ? tree[2] : tree[3]);
  const logit = sum([...inputs, 1].map((input, at) => input * (weights[at] as number))) + sum(trees.map(leafOf));
  return 1 / (1 + Math.exp(-logit));
}
