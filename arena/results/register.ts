import type { Round } from "../rounds.ts";
import type { Line } from "./sheet.ts";

/** What earlier lines of a results file said, so that a later line cannot quietly contradict or repeat them. */
export class Register {
  private readonly facts = new Map<string, { value: string; line: number }>();
  private readonly results = new Map<string, number>();

  /** The name in a column. Two that differ only in letter case may or may not be one, so they are refused. */
  name(line: Line, column: string, kind = column): string {
    const name = line.cell(column);
    if (name === "") throw line.error("empty-cell", `${column} is empty.`, "Fill it in, or remove the line.");
    this.settle(line, "spelling", `the ${kind} "${name.toLowerCase()}"`, name);
    return name;
  }

  /** Without a dataset, a task is its own unit of uncertainty. */
  place(line: Line, hasTask: boolean): Pick<Round, "dataset" | "task"> {
    const task = hasTask ? this.name(line, "task") : null;
    const dataset = line.cell("dataset") && this.name(line, "dataset");
    if (task !== null) this.settle(line, "dataset", `the task "${task}"`, dataset);
    return { task, dataset: dataset || task };
  }

  /** Refuses a second value for a property of a subject. */
  settle(line: Line, property: string, subject: string, value: string): void {
    const key = `${property} ${subject}`;
    const known = this.facts.get(key);
    if (!known) this.facts.set(key, { value, line: line.number });
    else if (known.value !== value) {
      const problem = `the ${property} of ${subject} is "${value}" here and "${known.value}" on line ${known.line}.`;
      throw line.error(`conflicting-${property}`, problem, "Make the lines agree, or use names that differ.");
    }
  }

  /** Refuses a second result for the same contestants, task and seed. */
  count(line: Line, contestants: string[], task: string): void {
    const key = JSON.stringify([task, line.cell("seed"), ...contestants.toSorted()]);
    const earlier = this.results.get(key);
    if (earlier !== undefined) {
      throw line.error(
        "repeated-row",
        `line ${earlier} already gives the result of ${contestants.join(" against ")} on "${task}".`,
        "Remove one, or tell repeated runs apart with a seed column.",
      );
    }
    this.results.set(key, line.number);
  }
}
