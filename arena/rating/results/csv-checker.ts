import { keyword, type Line } from "../../../intake/delimited/sheet.ts";
import type { Origin } from "./rounds.ts";

interface ValueOnLine {
  value: string;
  line: number;
}

interface TaskRecord {
  origin: Origin;
  facts: Map<string, ValueOnLine>;
  /** The line of each result. */
  results: Map<string, number>;
}

/**
 * Remembers what earlier lines of a results file said, so that a later line cannot quietly contradict or repeat them.
 */
export class CsvChecker {
  private readonly spellings = {
    task: new Map<string, ValueOnLine>(),
    dataset: new Map<string, ValueOnLine>(),
    contestant: new Map<string, ValueOnLine>(),
  };
  private readonly tasks = new Map<string, TaskRecord>();

  /** The name in a column. Two that differ only in letter case may or may not be one, so they are refused. */
  name(line: Line, kind: keyof CsvChecker["spellings"], column: string = kind): string {
    const name = line.cell(column);
    if (name === "") throw line.error("empty-cell", `${column} is empty.`, "Fill it in, or remove the line.");
    const known = firstValue(this.spellings[kind], name.toLowerCase(), name, line);
    if (known.value !== name) throw conflict(line, "spelling", `the ${kind} "${name.toLowerCase()}"`, name, known);
    return known.value;
  }

  /** A task with no dataset counts as a dataset of its own when intervals are taken. */
  origin(line: Line, hasTask: boolean): Origin {
    const dataset = line.cell("dataset") && this.name(line, "dataset");
    const modality = keyword(line.cell("modality")).replaceAll("_", "-");
    if (!hasTask) return { task: null, dataset: dataset || null, modality: modality || null };
    const task = this.name(line, "task");
    if (!this.tasks.has(task)) {
      const origin = { task, dataset: dataset || task, modality: modality || null };
      this.tasks.set(task, { origin, facts: new Map(), results: new Map() });
    }
    this.refuseConflict(line, "dataset", dataset);
    this.refuseConflict(line, "modality", modality);
    return this.taskOn(line).origin;
  }

  /** Refuses a second value for a property of the line's task. */
  refuseConflict(line: Line, property: string, value: string): void {
    const known = firstValue(this.taskOn(line).facts, property, value, line);
    if (known.value !== value) throw conflict(line, property, `the task "${line.cell("task")}"`, value, known);
  }

  /** Refuses a second result for the same contestants, task and seed. */
  refuseRepeat(line: Line, contestants: string[]): void {
    const { results } = this.taskOn(line);
    const key = JSON.stringify([line.cell("seed"), ...contestants.toSorted()]);
    const earlier = results.get(key);
    if (earlier !== undefined) {
      throw line.error(
        "repeated-row",
        `line ${earlier} already gives the result of ${contestants.join(" against ")} on "${line.cell("task")}".`,
        "Remove one, or tell repeated runs apart with a seed column.",
      );
    }
    results.set(key, line.number);
  }

  /** The line must have been through `origin` already. */
  private taskOn(line: Line): TaskRecord {
    return this.tasks.get(line.cell("task")) as TaskRecord;
  }
}

function firstValue(facts: Map<string, ValueOnLine>, key: string, value: string, line: Line): ValueOnLine {
  const fact = facts.get(key) ?? { value, line: line.number };
  facts.set(key, fact);
  return fact;
}

function conflict(line: Line, property: string, subject: string, value: string, known: ValueOnLine): Error {
  const problem = `the ${property} of ${subject} is "${value}" here and "${known.value}" on line ${known.line}.`;
  return line.error(`conflicting-${property}`, problem, "Make the lines agree, or use names that differ.");
}
