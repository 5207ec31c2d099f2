import type { Direction, ImportedGrader } from "../schema.ts";

/** A competition whose data has been prepared. Paths are absolute. */
export interface Competition {
  name: string;
  /** The competition's own folder. */
  root: string;
  public: string;
  private: string;
}

/** What a competition's makers say about it. Paths are absolute. */
export interface Definition {
  title?: string;
  grader: ImportedGrader;
  /** The folder of the grader's modules. */
  code: string;
  answers: string;
  sample: string;
  /** The answers as a submission, where they are not one themselves. */
  gold?: string;
  /** Used if the public folder has none. */
  description?: string;
  /** The final board first. */
  boards: ImportedLeaderboard[];
  /** Absent where the definition does not say, or only the grader's code does. */
  direction?: Direction;
}

/** People's scores in the file's order, or why there are none. */
export type ImportedLeaderboard = { scores: number[] } | { missing: string };

export interface ImportFormat {
  name: string;
  /** How to recognise a competition's folder, in words for a user who has named the wrong one. */
  layout: string;
  /** The competition that a folder is, if it is one. */
  locate(folder: string): Promise<Competition | undefined>;
  /** `definitions` is a checkout, or a folder of definitions, that the user has named. */
  define(prepared: Competition, definitions?: string): Promise<Definition>;
}
