import { join } from "node:path";

/** Where a node's predictions are kept. The first fold's files have no number. */
export function foldFiles(runFolder: string, index: number, fold: number) {
  const file = (name: string) => join(runFolder, "nodes", String(index), `${name}${fold === 0 ? "" : `-${fold}`}.csv`);
  return {
    /** For the fold's hidden rows. */
    validation: file("validation"),
    /** For the task's test rows, where they rode along in the fold. */
    test: file("test"),
    /** For both, as the script wrote it, if it did. */
    probabilities: file("probabilities"),
  };
}

/** A node's predictions for the task's test rows, from all training rows. */
export function refitFiles(runFolder: string, index: number) {
  const folder = join(runFolder, "nodes", String(index));
  return { submission: join(folder, "refit.csv"), probabilities: join(folder, "refit-probabilities.csv") };
}
