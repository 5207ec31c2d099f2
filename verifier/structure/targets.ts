import { counted } from "../../runtime/figures.ts";
import { identifier } from "../../runtime/sql.ts";
import type { Finding } from "../../task/finding.ts";
import { targetReader } from "../../task/grading/cells.ts";
import { isNumeric } from "../../task/grading/spelling.ts";
import { type Scoring, TASK_FILES } from "../../task/schema.ts";
import { combine, type GateContext, type GateResult } from "../gate.ts";
import { listed, quoted } from "../wording.ts";

/** A class with no more training rows than this is rare enough that others like it may be only among the answers. */
const RARE_CLASS_ROWS = 3;
/** How many times the expected number of such answers is still chance. */
const UNSEEN_SLACK = 3;

interface Value {
  text: string;
  rows: number;
}

const rowsOf = (values: Value[]) => values.reduce((sum, { rows }) => sum + rows, 0);

/** Every training row and answer has a label that the metric can score. */
export async function checkTargets({ task, database }: GateContext): Promise<GateResult> {
  const { scoring } = task;
  const results: Partial<GateResult>[] = [];
  for (const target of scoring.targets) {
    const cell = identifier(target);
    // A column of numbers has too many values to fetch, and only its odd ones and its least can be at fault.
    const number = `try_cast(${cell} AS DOUBLE)`;
    const value = (table: string) =>
      scoring.prediction === "number"
        ? `if(isfinite(${number}) AND NOT contains(${cell}, '_'), (SELECT min(${number}) FILTER (isfinite(${number})) FROM ${table})::VARCHAR, ${cell})`
        : cell;
    const valuesIn = async (table: string): Promise<Value[]> => {
      const found = await database.rows(`
        SELECT coalesce(text, '') AS text, count(*) AS rows FROM (SELECT ${value(table)} AS text FROM ${table})
        GROUP BY 1 ORDER BY 2 DESC, 1`);
      return found.map(({ text, rows }) => ({ text: String(text), rows: Number(rows) }));
    };
    const [train, answers] = [await valuesIn("train"), await valuesIn("answers")];
    const defects = [
      ...unscorable(scoring, target, TASK_FILES.train, train),
      ...unscorable(scoring, target, TASK_FILES.answers, answers),
    ];
    results.push(
      defects.length > 0 ? { defects } : unknownClasses(scoring, target, train, answers, !!task.spec.classes),
    );
  }
  return combine(results);
}

function unscorable(scoring: Scoring, target: string, file: string, values: Value[]): Finding[] {
  const read = targetReader(scoring, ".");
  const flawed = values.flatMap((value) => {
    const flaw = read(value.text);
    return typeof flaw === "string" ? [] : [{ ...value, flaw }];
  });
  const [first] = flawed;
  if (!first) return [];
  const like = rowsOf(flawed.filter(({ flaw }) => flaw.code === first.flaw.code));
  const place = `In ${file}, ${quoted(target)}`;
  if (first.flaw.code === "empty-cell" || first.flaw.code === "nan") {
    const message = `${place} is missing on ${counted(like, "row")}.`;
    return [{ code: "missing-labels", message, fix: "Remove the rows that have no label." }];
  }
  if (first.flaw.code === "out-of-range") {
    const message = `${place} ${first.flaw.problem} for ${scoring.metric}.`;
    return [{ code: "metric-unfit", message, fix: "Use rmse.", repair: { kind: "metric", metric: "rmse" } }];
  }
  const message = `${place} ${first.flaw.problem}; ${scoring.metric} cannot score ${counted(like, "row")}.`;
  if (scoring.prediction === "number" && like === rowsOf(values) && !isNumeric(first.text.replace(",", "."))) {
    const repair = { kind: "metric", metric: "f1_macro" } as const;
    return [{ code: "metric-unfit", message, fix: "Use a metric for classes, such as f1_macro.", repair }];
  }
  const code = first.flaw.code === "unknown-class" ? "unknown-class" : "bad-labels";
  return [{ code, message, fix: "Mend those labels, or remove their rows." }];
}

function unknownClasses(
  scoring: Scoring,
  target: string,
  train: Value[],
  answers: Value[],
  declared: boolean,
): Partial<GateResult> {
  if (!scoring.classes) return {};
  const read = targetReader(scoring, ".");
  const isList = scoring.prediction === "label-set" || scoring.prediction === "ranked-labels";
  const tally = (values: Value[]) => {
    const labels = values.flatMap(({ text, rows }) => {
      const label = String(read(text));
      return (isList ? (label.match(/\S+/g) ?? []) : [label]).map((text) => ({ text, rows }));
    });
    return [...Map.groupBy(labels, ({ text }) => text)].map(([text, same]) => ({ text, rows: rowsOf(same) }));
  };
  const [taught, asked] = [tally(train), tally(answers)];
  const known = new Set(scoring.classes);
  const seen = new Set(taught.map(({ text }) => text));
  const names = (values: Value[]) => listed(values.map(({ text }) => text));

  const outside = [...taught, ...asked].filter(({ text }) => !known.has(text));
  if (declared && outside.length > 0) {
    const message = `${quoted(target)} holds ${names(outside)} on ${counted(rowsOf(outside), "row")}, outside the declared classes ${listed(scoring.classes)}.`;
    return { defects: [{ code: "unknown-class", message, fix: 'Map them to the classes, or add them to "classes".' }] };
  }
  const unseen = asked.filter(({ text }) => !seen.has(text));
  if (unseen.length === 0) return {};
  const finding = {
    code: "unknown-class",
    message: `${counted(rowsOf(unseen), "answer")} for ${quoted(target)} name a class that no training row has: ${names(unseen)}.`,
    fix: "Spell the classes as the training rows do, or give training some rows of each.",
  };
  const rare = rowsOf(taught.filter(({ rows }) => rows <= RARE_CLASS_ROWS));
  const byChance = rare > 0 ? RARE_CLASS_ROWS + (UNSEEN_SLACK * rare * rowsOf(asked)) / rowsOf(taught) : 0;
  return rowsOf(unseen) <= byChance ? { warnings: [finding] } : { defects: [finding] };
}
