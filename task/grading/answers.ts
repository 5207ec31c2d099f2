import { quoted, quotedList } from "../../intake/wording.ts";
import { HeldoutError, messageOf } from "../../runtime/errors.ts";
import { outcomesOf } from "../metrics/probability.ts";
import type { Scoring } from "../schema.ts";
import { targetReader } from "./cells.ts";
import { readTaskTable } from "./read-table.ts";
import { graderFault } from "./refusal.ts";
import { matcherOf } from "./spelling.ts";

export interface AnswerKey {
  ids: string[];
  /** Row, then target. */
  answers: string[][];
  /** For ranking: the query of each row. */
  queries?: string[];
}

/** Reads an answers file. A fault names the place of a flaw, and never an answer. */
export async function readAnswers(scoring: Scoring, path: string): Promise<AnswerKey> {
  const broken = (problem: string, cause?: unknown) =>
    graderFault(`The answers in ${path} ${problem}`, "Mend the answers file, or build the task again.", cause);
  const { header, rows, lines, decimal } = await readTaskTable(path, [scoring.idColumn, ...scoring.targets]).catch(
    (error: unknown) => {
      const line = /\bline \d+/i.exec(messageOf(error))?.[0];
      const why = [error instanceof HeldoutError ? error.code : "unreadable", line].filter(Boolean).join(", ");
      throw broken(`cannot be read (${why}).`, error);
    },
  );
  const column = (name: string) => {
    const place = matcherOf(header)(name);
    if (place === undefined) throw broken(`have no column ${quoted(name)}.`);
    return rows.map((row) => row[place] ?? "");
  };

  const ids = column(scoring.idColumn);
  if (ids.length === 0) throw broken("have no rows.");
  const seen = new Set<string>();
  for (const [row, id] of ids.entries()) {
    if (id.trim() === "") throw broken(`have no id on line ${lines[row]}.`);
    if (seen.has(id)) throw broken(`repeat the id ${quoted(id)} on line ${lines[row]}.`);
    seen.add(id);
  }

  const read = targetReader(scoring, decimal);
  const columns = scoring.targets.map(column);
  const answers = ids.map((_, row) =>
    columns.map((cells, target) => {
      const value = read(cells[row] ?? "");
      if (typeof value === "string") return value;
      const name = quoted(scoring.targets[target] ?? "");
      throw broken(
        `have a value that ${scoring.metric} cannot score (${value.code}) in ${name} on line ${lines[row]}.`,
      );
    }),
  );

  // A few answers may have a class that training lacks. If most do, the two files spell their classes differently.
  const classes = new Set(scoring.classes);
  if (scoring.prediction === "class" && answers.filter(([name = ""]) => classes.has(name)).length < ids.length / 2) {
    throw broken(`are mostly outside the task's classes (${quotedList([...classes])}).`);
  }
  return { ids, answers, ...(scoring.queryColumn === undefined ? {} : { queries: column(scoring.queryColumn) }) };
}

/** The answers, written as a submission. */
export function perfectPredictions(scoring: Scoring, answers: string[][]): string[][] {
  if (scoring.prediction !== "probability" && scoring.prediction !== "class-probabilities") {
    return answers.map((row) => [...row]);
  }
  const outcomes = outcomesOf(scoring, answers);
  return answers.map((_, row) => outcomes.map((column) => String(column[row])));
}
