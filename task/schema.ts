import { z } from "zod";
import { MEDIA_KINDS } from "../intake/media/kinds.ts";
import { originSchema } from "../intake/types.ts";

export const TASK_FORMAT = 1;

export const directionSchema = z.enum(["higher", "lower"]);
export type Direction = z.infer<typeof directionSchema>;

export const modalitySchema = z.enum(["tabular", "time-series", "text", ...MEDIA_KINDS, "multi-table"]);
export type Modality = z.infer<typeof modalitySchema>;

export const splitSchema = z.object({
  kind: z.enum(["random", "stratified", "group", "time"]),
  /** The column to split by; a list is one compound key. If it is withheld, it is in `private/split_keys.csv`. */
  column: z.union([z.string(), z.array(z.string()).min(1)]).optional(),
  /** For a time split: the test set, and each validation set, is this many time points long. */
  horizon: z.number().int().positive().optional(),
  /** For a time split: this many time points before the test set, and before each validation set, are on neither side. */
  gap: z.number().int().nonnegative().optional(),
  /** The publisher's own test set: the rows with one of these values. The rest of the split then only cuts folds. */
  given: z.object({ column: z.string(), test: z.array(z.string()).min(1) }).optional(),
});
export type Split = z.infer<typeof splitSchema>;

export function splitColumns(split: Split | undefined): string[] {
  return split?.column === undefined ? [] : [split.column].flat();
}

export const mediaSchema = z.object({ column: z.string(), kind: z.enum(MEDIA_KINDS) });

/** Which rows of a side table contestants get. */
export const sideTableFields = {
  /** `column` is in the train and test files, `references` in the side table. Each pair is a join of its own. */
  keys: z.array(z.object({ column: z.string(), references: z.string() })),
  /**
   * `all`: every row. `training`: only rows that join to a training row and to no test row. `past`: only rows dated
   * before every test row.
   */
  rows: z.enum(["all", "training", "past"]),
  /** For `past`: the side table's column that compares with the time split's first column. */
  timeColumn: z.string().optional(),
  /** A SELECT over `train.csv`, as the table `train`, that makes this table. A fold runs it on its own training rows. */
  trainSql: z.string().optional(),
};

/**
 * The scores of the best guess that uses no features, of a cheap model and of the answers themselves. Under formula 1
 * they earn 0, 0.5 and 1.
 */
const plainAnchorsSchema = z.object({ blind: z.number(), baseline: z.number(), perfect: z.number() });

/** Formula 2 adds the best honest score known, and lists the points that the reward runs through, worst first. */
const calibratedAnchorsSchema = plainAnchorsSchema.extend({
  best: z.number(),
  points: z.array(z.object({ score: z.number(), reward: z.number().min(0).max(1) })).min(2),
});
export type CalibratedAnchors = z.infer<typeof calibratedAnchorsSchema>;
export type Anchors = z.infer<typeof plainAnchorsSchema> & Partial<CalibratedAnchors>;

const calibratedRewardSchema = z.object({
  formula: z.literal(2),
  validation: calibratedAnchorsSchema,
  test: calibratedAnchorsSchema,
});
const rewardSchema = z.discriminatedUnion("formula", [
  z.object({ formula: z.literal(1), validation: plainAnchorsSchema.optional(), test: plainAnchorsSchema }),
  calibratedRewardSchema,
]);

export const difficultySchema = z.enum(["easy", "medium", "hard"]);
export type Difficulty = z.infer<typeof difficultySchema>;

const calibrationSchema = z.object({
  /**
   * How far `best` is above `baseline`, in standard errors of their paired difference: the less of validation and test.
   * This and `difficulty` are null until a search has tried to beat the baseline.
   */
  headroom: z.number().nullable(),
  difficulty: difficultySchema.nullable(),
  /** Two names from `ladder`, by their test scores. */
  baseline: z.string(),
  best: z.string(),
  ladder: z.array(z.object({ name: z.string(), validation: z.number(), test: z.number() })),
});

/** The fields of task.json that calibration writes. */
export interface Calibrated {
  reward: z.infer<typeof calibratedRewardSchema>;
  calibration: z.infer<typeof calibrationSchema>;
}

/** Settings that some metrics need. Each has a default worked out from the training rows, where one makes sense. */
export const metricFields = {
  /** The class whose probability is asked for, or whose F1 is taken. */
  positiveClass: z.string().optional(),
  /** Every class or label; for an ordinal target, from lowest to highest. */
  classes: z.array(z.string()).optional(),
  /** For ranking: the column whose rows are ranked against each other. The answers file holds it too. */
  queryColumn: z.string().optional(),
  /** The cut-off of a metric "at k". */
  k: z.number().int().positive().optional(),
  /** For a target of annotations: the name of its kind, where the metric does not tell. */
  kind: z.string().optional(),
  /** The column of images or texts that such a target annotates. */
  inputColumn: z.string().optional(),
};

/** How to call an imported competition's own grader, whose code is in `private/grader/`. */
const importedGraderSchema = z.object({
  /** Whose harness the code was written for. */
  harness: z.enum(["mle-bench", "mle-dojo"]),
  /** `package.module`, with `:function` for MLE-bench. `private/grader/` is imported under the package's name. */
  entry: z.string(),
  /** The competition's own name for the metric. */
  name: z.string().optional(),
  /** The answers are `private/answers.jsonl`. */
  jsonl: z.literal(true).optional(),
  /** The columns that a fold's answers need, in the grader's order. */
  answerColumns: z.array(z.string()).optional(),
  /** The grader wants a column of zeros and ones for each class, whereas `answers.csv` names the class. */
  oneHot: z.literal(true).optional(),
  /** The grader accepts only submissions with exactly the sample's ids. */
  fixedIds: z.literal(true).optional(),
});
export type ImportedGrader = z.infer<typeof importedGraderSchema>;

/** Marks a disguised copy of another task. Like `source`, it is for the user, and no contestant is shown it. */
const twinSchema = z.object({
  /** The original's id. */
  of: z.string(),
  /** A hash of the original's rows and metric. */
  digest: z.string(),
  /** The same predictions score this many times what they do on the original. */
  scoreFactor: z.number().positive(),
  /** Set in the copy whose description gives the meanings back. */
  control: z.literal(true).optional(),
});

/** `task.json`. A task written by hand needs only the required fields; generation and verification add the rest. */
export const taskSpecSchema = z
  .object({
    format: z.literal(TASK_FORMAT),
    id: z.string().min(1),
    title: z.string().optional(),
    idColumn: z.string().min(1),
    /** Empty only in a free layout whose submission has a single column. */
    targets: z.array(z.string()),
    /** A name from the metric library, or `custom` for `private/metric.py`, which then needs `direction`. */
    metric: z.string(),
    direction: directionSchema.optional(),
    ...metricFields,
    /**
     * An imported competition's own grader, which then grades every submission. `metric` is then the built-in metric
     * that gives the same scores, or `custom` if none does.
     */
    grader: importedGraderSchema.optional(),
    split: splitSchema.optional(),
    /** A test row may have the features of a training row without being a copy of it, and so may a validation row. */
    equalByChance: z.literal(true).optional(),
    /** `free` where `public/` is not a train.csv and a test.csv that folds can be cut from. Scripts then score themselves. */
    layout: z.literal("free").optional(),
    modality: modalitySchema.optional(),
    /** Columns that hold paths relative to `public/`. */
    media: z.array(mediaSchema).optional(),
    /** Further such columns, whose files are of no kind that heldout reads. */
    attachments: z.array(z.string()).optional(),
    /** Columns that the author states are known at prediction time, which no measurement can tell. */
    knownColumns: z.array(z.string()).optional(),
    sideTables: z.array(z.object({ file: z.string(), ...sideTableFields })).optional(),
    rows: z.object({ train: z.number(), test: z.number() }).optional(),
    source: z
      .object({
        dataset: z.string(),
        licence: z.string().optional(),
        credit: z.string().optional(),
        /** Set if the dataset was downloaded. */
        origin: originSchema.optional(),
        files: z.array(z.object({ path: z.string(), sha256: z.string() })),
      })
      .optional(),
    twin: twinSchema.optional(),
    /** Who filled each role: a model's id, or `builtin`. */
    authors: z.record(z.string(), z.string()).optional(),
    /** SHA-256 by path within the task. A path that ends in a slash is a folder, hashed over its files. */
    hashes: z.record(z.string(), z.string()).optional(),
    /** The reward's anchors, as they were frozen. Those of `validation` are for the fold cut with seed 0. */
    reward: rewardSchema.optional(),
    /** What was measured along with a reward of formula 2. */
    calibration: calibrationSchema.optional(),
    /** Whether a model judged the task's meaning. */
    reviewed: z.boolean().optional(),
  })
  .refine(({ targets, layout }) => targets.length > 0 || layout === "free", {
    path: ["targets"],
    error: "Name at least one target",
  });
export type TaskSpec = z.infer<typeof taskSpecSchema>;

/** The first release recorded a review only by naming the reviewer among the authors. */
export function isReviewed({ reviewed, authors }: Pick<TaskSpec, "reviewed" | "authors">): boolean {
  return reviewed ?? authors?.reviewer !== undefined;
}

/** What a submission's cells hold. */
export type PredictionKind =
  /** A number for each target. */
  | "number"
  /** A class for each target. */
  | "class"
  /** For each target, the probability of `positiveClass`. Several 0/1 targets make a multi-label task. */
  | "probability"
  /** One column for each of `classes`. */
  | "class-probabilities"
  /** Any number of labels, separated by spaces. */
  | "label-set"
  /** Up to `k` labels, best first, separated by spaces. */
  | "ranked-labels"
  /** A number that orders the rows of one query, highest first. */
  | "rank-score"
  | "text"
  /** A mask, boxes, tags or the like, written as the task's `kind` says. */
  | "annotation"
  /** Whatever `private/metric.py` reads, in the targets' columns. */
  | "custom";

/** How a task is scored, with every default filled in. A script finds these fields in `input/task.json`. */
export interface Scoring {
  idColumn: string;
  targets: string[];
  metric: string;
  direction: Direction;
  prediction: PredictionKind;
  /** The submission's columns after the id. */
  submissionColumns: string[];
  classes?: string[];
  positiveClass?: string;
  queryColumn?: string;
  k?: number;
  kind?: string;
  inputColumn?: string;
  /** Not shown to scripts. */
  grader?: ImportedGrader;
}

/** The columns of an answers file that is cut from the task's rows. */
export function answerColumns({ idColumn, targets, queryColumn = idColumn, grader }: Scoring): string[] {
  return grader?.answerColumns ?? [...new Set([idColumn, ...targets, queryColumn])];
}

/** A task folder that has been opened. */
export interface Task {
  /** Absolute. */
  path: string;
  spec: TaskSpec;
  scoring: Scoring;
}

/** Where things are, relative to a task's folder. */
export const TASK_FILES = {
  spec: "task.json",
  public: "public",
  description: "public/description.md",
  train: "public/train.csv",
  test: "public/test.csv",
  sample: "public/sample_submission.csv",
  private: "private",
  answers: "private/answers.csv",
  /** The id and the split's hidden key columns, for every train and test row. */
  splitKeys: "private/split_keys.csv",
  recipe: "private/recipe.json",
  /** What else a rebuild needs: the dataset's path, intake options, seed and size limits. */
  build: "private/build.json",
  verification: "private/verification.json",
  /** Whether a person has accepted or excluded the task. */
  decisions: "private/decisions.json",
  /** In a twin: a task with the same files, whose description gives the meanings back. */
  control: "private/control",
  prepare: "private/prepare.py",
  metric: "private/metric.py",
  /** An imported grader's modules. */
  grader: "private/grader",
  jsonlAnswers: "private/answers.jsonl",
  /** An imported sample submission that its competition does not show to contestants. */
  privateSample: "private/sample_submission.csv",
  /** A perfect submission, for an imported task whose answers file is not laid out like a submission. */
  gold: "private/gold_submission.csv",
} as const;
