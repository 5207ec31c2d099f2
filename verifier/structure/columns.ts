import { type Finding, Secret } from "../../task/finding.ts";
import { splitColumns, TASK_FILES } from "../../task/schema.ts";
import { columnsOf } from "../context.ts";
import type { GateContext } from "../gate.ts";
import * as findings from "./findings.ts";

/** `usable` is false where an id or a target is missing, so that rows cannot be compared. */
export async function checkColumns({ task, database }: GateContext): Promise<{ defects: Finding[]; usable: boolean }> {
  const { idColumn, targets, submissionColumns, queryColumn } = task.scoring;
  const { split, media = [] } = task.spec;
  const [train = [], test = [], answers = [], sample = [], hidden = []] = await Promise.all(
    ["train", "test", "answers", "sample", "split_keys"].map((table) => columnsOf(database, table)),
  );
  const query = queryColumn === undefined ? [] : [queryColumn];
  const inputs = [idColumn, ...query, ...media.map(({ column }) => column)];
  const without = (names: string[], others: string[]) => names.filter((name) => !others.includes(name));

  const needs: [string, string[], string[]][] = [
    [TASK_FILES.train, train, [...inputs, ...targets]],
    [TASK_FILES.test, test, inputs],
    [TASK_FILES.answers, answers, [idColumn, ...query, ...targets]],
    [TASK_FILES.sample, sample, [idColumn, ...submissionColumns]],
    [TASK_FILES.splitKeys, hidden, hidden.length > 0 ? [idColumn] : []],
  ];
  const defects = needs.flatMap(([file, present, needed]): Finding[] => {
    const missing = without([...new Set(needed)], present);
    const header = file === TASK_FILES.answers ? new Secret(present) : present;
    return missing.length > 0 ? [findings.missingColumn({ file, columns: missing, header })] : [];
  });
  const usable = defects.length === 0;

  const exposed = targets.filter((name) => test.includes(name));
  if (exposed.length > 0) defects.push(findings.targetInTest({ columns: exposed }));
  // Competitions often give more about training rows than about test rows. A fold hides it as test.csv does.
  const features = (names: string[]) => without(names, [...inputs, ...targets]);
  const trainOnly = task.spec.grader ? [] : features(without(train, test));
  const testOnly = features(without(test, train));
  const oneSided = [...trainOnly, ...testOnly];
  if (oneSided.length > 0) defects.push(findings.columnsDiffer({ columns: oneSided, trainOnly, testOnly }));

  const wanted = [idColumn, ...submissionColumns];
  const surplus = without(sample, wanted);
  if (usable && surplus.length > 0) defects.push(findings.surplusInSample({ columns: surplus, wanted }));

  if (split?.kind === "group" || split?.kind === "time") {
    const keys = splitColumns(split);
    const columns = without(keys, [...train, ...hidden]);
    if (keys.length === 0 || columns.length > 0) defects.push(findings.splitKeyMissing({ kind: split.kind, columns }));
  }
  return { defects, usable };
}
