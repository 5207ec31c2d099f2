// Runs the network that scripts/roles/network.py defines and explains.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { z } from "zod";
import { mean, ratio, sum } from "../../runtime/statistics.ts";
import type { Evidence } from "./evidence.ts";

const HALF_WEIGHT_PIECE = 8;
const SHORTEST_WORD = 3;
const ENDING_WORTH = 0.75;
/** Longer runs of letters are codes or sequences. */
const LONGEST_WORD = 30;
/** Keeps a text of only common words faint. */
const SLACK = 0.05;
const TINY = 1e-5;

/** Signed bytes, row after row, and what a unit of each row is worth. */
const matrixSchema = z.object({
  cells: z.string().transform((text) => new Int8Array(Buffer.from(text, "base64"))),
  steps: z.array(z.number()),
});
const layerSchema = matrixSchema.extend({ bias: z.array(z.number()) });
const blockSchema = z.object({ up: layerSchema, down: layerSchema });
const memberSchema = z.object({
  first: layerSchema,
  alone: blockSchema,
  offer: layerSchema,
  context: layerSchema,
  among: blockSchema,
  last: layerSchema,
});
const modelSchema = z.object({
  format: z.literal(3),
  pieces: z.array(z.string()).transform((pieces) => new Map(pieces.map((piece, place) => [piece, place]))),
  weights: z.array(z.number()),
  vectors: matrixSchema,
  /** The mean and the spread of each figure: those of the evidence, and then those that are measured. */
  centres: z.array(z.number()),
  spreads: z.array(z.number()),
  members: z.array(memberSchema),
});
type Model = z.infer<typeof modelSchema>;
let loaded: Model | undefined;

/** The cut into the longest pieces that the model has. Names run words together, so a whole word may follow another. */
function piecesOf(word: string, { pieces }: Model): number[] {
  const best = [{ worth: 0, places: [] as number[] }];
  for (let end = 1; end <= Math.min(word.length, LONGEST_WORD); end++) {
    const cuts = best.flatMap(({ worth, places }, start) => {
      const part = word.slice(start, end);
      const whole = start === 0 || part.length >= SHORTEST_WORD ? pieces.get(part) : undefined;
      const place = whole ?? (start > 0 ? pieces.get(`##${part}`) : undefined);
      const gain = (whole === undefined ? ENDING_WORTH : 1) * part.length ** 2;
      return place === undefined ? [] : [{ worth: worth + gain, places: [...places, place] }];
    });
    // The model has every letter, so there is always a cut.
    best.push(cuts.reduce((a, b) => (b.worth > a.worth ? b : a)));
  }
  return best.at(-1)?.places ?? [];
}

/** The sum of a text's pieces, in which rare and early ones weigh more. */
function vectorOf(words: string[], model: Model): number[] {
  const { cells, steps } = model.vectors;
  const width = cells.length / steps.length;
  const places = words.flatMap((word) => piecesOf(word, model));
  const weights = places.map((place, at) => (model.weights[place] as number) / (1 + at / HALF_WEIGHT_PIECE));
  const length = Math.sqrt(SLACK + dot(weights, weights));
  const worths = places.map((place, at) => ((weights[at] as number) * (steps[place] as number)) / length);
  return Array.from({ length: width }, (_, unit) =>
    dot(
      worths,
      places.map((place) => cells[place * width + unit] as number),
    ),
  );
}

export function dot(one: number[], other: ArrayLike<number>, start = 0): number {
  let total = 0;
  for (let at = 0; at < one.length; at++) total += (one[at] as number) * (other[start + at] as number);
  return total;
}

export const probabilityOf = (logit: number) => 1 / (1 + Math.exp(-logit));

const cosine = (one: number[], other: number[]) => ratio(dot(one, other), Math.hypot(...one) * Math.hypot(...other));
const plus = (one: number[], other: number[]) => one.map((value, at) => value + (other[at] as number));
const positive = (values: number[]) => values.map((value) => Math.max(0, value));
const transposed = (rows: number[][]) => (rows[0] ?? []).map((_, at) => rows.map((row) => row[at] as number));

function normalised(values: number[]): number[] {
  const centre = mean(values);
  const spread = Math.sqrt(TINY + mean(values.map((value) => (value - centre) ** 2)));
  return values.map((value) => (value - centre) / spread);
}

function through({ cells, steps, bias }: z.infer<typeof layerSchema>, inputs: number[]): number[] {
  return bias.map((start, row) => start + (steps[row] as number) * dot(inputs, cells, row * inputs.length));
}

function refined({ up, down }: z.infer<typeof blockSchema>, state: number[]): number[] {
  return plus(state, through(down, positive(through(up, normalised(state)))));
}

function outputsBy(member: z.infer<typeof memberSchema>, columns: number[][]): number[][] {
  const states = columns.map((inputs) => refined(member.alone, through(member.first, inputs)));
  const offers = transposed(states.map((state) => positive(through(member.offer, normalised(state)))));
  const greatest = offers.map((offer) => offer.reduce((a, b) => Math.max(a, b)));
  const context = through(member.context, [...greatest, ...offers.map((offer) => mean(offer))]);
  return states.map((state) => through(member.last, normalised(refined(member.among, plus(state, context)))));
}

/**
 * The outputs for each of a table's columns, which meanings.ts reads. `measured` has each column's figures from the rows,
 * if those have been read.
 */
export function outputsOf({ title, story, columns }: Evidence, measured?: number[][]): number[][] {
  loaded ??= modelSchema.parse(
    JSON.parse(gunzipSync(readFileSync(new URL("roles.json.gz", import.meta.url))).toString()),
  );
  const model = loaded;
  const { centres, spreads, members } = model;
  const subjects = [title, story].map((words) => vectorOf(words, model));
  const inputs = columns.map(({ name, line, figures }, at) => {
    const texts = [name, line].map((words) => vectorOf(words, model));
    const known = [...figures, ...(measured?.[at] ?? [])];
    return [
      ...texts.flat(),
      ...texts.flatMap((text) => subjects.map((subject) => cosine(text, subject))),
      ...centres.map((centre, place) => ((known[place] ?? centre) - centre) / (spreads[place] as number)),
      Number(measured !== undefined),
    ];
  });
  const opinions = members.map((member) => outputsBy(member, inputs));
  return columns.map((_, at) =>
    transposed(opinions.map((outputs) => outputs[at] as number[])).map((each) => sum(each) / members.length),
  );
}
