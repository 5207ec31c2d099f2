// Made-up data in the shapes that some real competitions' graders read.
import type { Random } from "../../runtime/random.ts";

export type Row = Record<string, unknown>;

export interface StandIn {
  format: "mle-bench" | "mle-dojo";
  name: string;
  shape: string;
  /** MLE-bench's leaderboards, which give its directions, may be Git LFS pointers. */
  direction?: "higher" | "lower";
  /** The true values of example `id`, whose one feature `x` is between 0 and 1. */
  truth(id: number, x: number): Row;
  /** The submission's rows for that example, from a guess at `x`. Default: the truth of the guess. */
  predict?(id: number, x: number, random: Random): Row | Row[];
  /** Gives it a train.csv of these rows and a test.csv. Default: the truth. False for a task of media. */
  train?: false | ((id: number, x: number) => Row);
}

const pick = <T>(values: T[], x: number) => values[Math.min(values.length - 1, Math.floor(x * values.length))] as T;
const oneHot = (classes: string[], x: number) =>
  Object.fromEntries(classes.map((name) => [name, Number(name === pick(classes, x))]));
const softened = (classes: string[], x: number) =>
  Object.fromEntries(classes.map((name) => [name, (name === pick(classes, x) ? 0.7 : 0) + 0.3 / classes.length]));
const runs = (x: number) => `${1 + Math.floor(x * 20)} 30 200 ${5 + Math.floor(x * 30)}`;
const span = (x: number) => ({ start_token: Math.floor(x * 3), end_token: 9 });

const AUTHORS = ["EAP", "HPL", "MWS"];
const CRIMES = ["ARSON", "ASSAULT", "BRIBERY", "FRAUD"];
const COUNTRIES = ["NDF", "US", "FR", "IT", "GB"];
const DISEASES = ["healthy", "scab", "scab rust", "rust complex"];
const PHRASES = ["so good", "good day", "a bad day", "not so bad at all"];

const bench = (
  name: string,
  shape: string,
  direction: StandIn["direction"],
  rest: Pick<StandIn, "truth" | "predict" | "train">,
): StandIn => ({ format: "mle-bench", name, shape, direction, ...rest });
const dojo = (name: string, shape: string, rest: Pick<StandIn, "truth" | "predict" | "train">): StandIn => ({
  format: "mle-dojo",
  name,
  shape,
  ...rest,
});

export const STAND_INS: StandIn[] = [
  bench("spaceship-titanic", "True or False", "higher", {
    truth: (id, x) => ({ PassengerId: `${id}_01`, Transported: x > 0.5 ? "True" : "False" }),
  }),
  bench("tabular-playground-series-may-2022", "a probability", "higher", {
    truth: (id, x) => ({ id, target: Number(x > 0.5) }),
    predict: (id, x) => ({ id, target: x }),
  }),
  bench("spooky-author-identification", "a column for each class", "lower", {
    truth: (id, x) => ({ id: `id${id}`, ...oneHot(AUTHORS, x) }),
    predict: (id, x) => ({ id: `id${id}`, ...softened(AUTHORS, x) }),
    train: (id, x) => ({ id: `id${id}`, author: pick(AUTHORS, x) }),
  }),
  bench("nomad2018-predict-transparent-conductors", "two numbers", "lower", {
    truth: (id, x) => ({ id, formation_energy_ev_natom: x / 2, bandgap_energy_ev: 4 * x * x }),
  }),
  bench("ventilator-pressure-prediction", "answers with a further column", "lower", {
    truth: (id, x) => ({ id, u_out: id % 2, pressure: 40 * x }),
    predict: (id, x) => ({ id, pressure: 40 * x }),
  }),
  bench("tweet-sentiment-extraction", "text", "higher", {
    truth: (id, x) => ({ textID: `t${id}`, selected_text: pick(PHRASES, x) }),
  }),
  bench("plant-pathology-2021-fgvc8", "a set of labels", "higher", {
    truth: (id, x) => ({ image: `${id}.jpg`, labels: pick(DISEASES, x) }),
    train: false,
  }),
  bench("h-and-m-personalized-fashion-recommendations", "ranked labels", "higher", {
    truth: (id, x) => ({ customer_id: `c${id}`, prediction: `a${Math.floor(x * 9)} b${Math.floor(x * 4)}` }),
    train: false,
  }),
  bench("tgs-salt-identification-challenge", "run-length masks", "higher", {
    truth: (id, x) => ({ id: `s${id}`, rle_mask: runs(x) }),
    train: false,
  }),
  bench("vesuvius-challenge-ink-detection", "masks, with sizes in the answers", "higher", {
    truth: (id, x) => ({ Id: `f${id}`, Predicted: runs(x), width: 20, height: 15 }),
    predict: (id, x) => ({ Id: `f${id}`, Predicted: runs(x) }),
    train: false,
  }),
  bench("bms-molecular-translation", "text, by edit distance", "lower", {
    truth: (id, x) => ({ image_id: `m${id}`, InChI: `InChI=1S/C${Math.floor(x * 30)}H,${pick(PHRASES, x)}` }),
    train: false,
  }),
  bench("osic-pulmonary-fibrosis-progression", "a column that the answers lack", "higher", {
    truth: (id, x) => ({ Patient_Week: `P${id % 9}_${id}`, Patient: `P${id % 9}`, FVC: Math.round(3000 * x) }),
    predict: (id, x) => ({ Patient_Week: `P${id % 9}_${id}`, FVC: Math.round(3000 * x), Confidence: 200 }),
    train: false,
  }),
  bench("detecting-insults-in-social-commentary", "no id column", "higher", {
    truth: (id, x) => ({ Insult: Number(x > 0.5), Date: "", Comment: `"remark, ${id}"` }),
    predict: (id, x) => ({ Insult: x, Date: "", Comment: `"remark, ${id}"` }),
    train: false,
  }),
  bench("tensorflow2-question-answering", "JSONL answers, two rows for each", "higher", {
    truth: (id, x) => ({
      example_id: String(id),
      annotations: [{ long_answer: span(x), short_answers: [], yes_no_answer: x > 0.5 ? "YES" : "NONE" }],
    }),
    predict: (id, x) => [
      { example_id: `${id}_long`, PredictionString: `${span(x).start_token}:9` },
      { example_id: `${id}_short`, PredictionString: x > 0.5 ? "YES" : "" },
    ],
    train: false,
  }),
  dojo("titanic", "a class", { truth: (id, x) => ({ PassengerId: id, Survived: Number(x > 0.6) }) }),
  dojo("bike-sharing-demand", "a number, by date", {
    truth: (id, x) => ({
      datetime: new Date(id * 3.6e6).toISOString().slice(0, 19).replace("T", " "),
      count: Math.round(300 * x),
    }),
  }),
  dojo("porto-seguro-safe-driver-prediction", "a probability, by Gini", {
    truth: (id, x) => ({ id, target: Number(x > 0.7) }),
    predict: (id, x) => ({ id, target: x }),
  }),
  dojo("prudential-life-insurance-assessment", "an ordered class", {
    truth: (id, x) => ({ Id: id, Response: 1 + Math.floor(7.99 * x) }),
  }),
  dojo("sf-crime", "a column for each class", {
    truth: (id, x) => ({ Id: id, ...oneHot(CRIMES, x) }),
    predict: (id, x) => ({ Id: id, ...softened(CRIMES, x) }),
    train: (id, x) => ({ Id: id, Category: pick(CRIMES, x) }),
  }),
  dojo("airbnb-recruiting-new-user-bookings", "several rows for an id", {
    truth: (id, x) => ({ id: `u${id}`, country: pick(COUNTRIES, x) }),
    predict: (id, x, random) =>
      [...new Set([pick(COUNTRIES, x), pick(COUNTRIES, random())])].map((country) => ({ id: `u${id}`, country })),
  }),
];
