import type { Finding } from "../../task/finding.ts";
import { splitColumns, TASK_FILES } from "../../task/schema.ts";
import { columnsOf } from "../context.ts";
import type { GateContext } from "../gate.ts";
import { listed } from "../wording.ts";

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
    const message = `${file} lacks ${listed(missing)}; its columns are ${listed(present)}.`;
    return missing.length > 0 ? [{ code: "missing-column", message, fix: "Mend the header, or task.json." }] : [];
  });
  const usable = defects.length === 0;

  const exposed = targets.filter((name) => test.includes(name));
  if (exposed.length > 0) {
    const message = `${TASK_FILES.test} holds the target ${listed(exposed)}.`;
    defects.push({ code: "target-in-test", message, fix: "Remove it from the test file." });
  }
  const keys = split?.kind === "group" || split?.kind === "time" ? splitColumns(split) : undefined;
  // Competitions often give more about training rows than about test rows. A fold hides it as test.csv does.
  const trainOnly = task.spec.grader ? [] : without(train, test);
  const oneSided = without([...trainOnly, ...without(test, train)], [...inputs, ...targets]);
  if (oneSided.length > 0) {
    const where = (side: string[], file: string) => {
      const only = oneSided.filter((name) => side.includes(name));
      return only.length > 0 ? [`only ${file} has ${listed(only)}`] : [];
    };
    defects.push({
      code: "columns-differ",
      message: `The features differ: ${[...where(train, "train.csv"), ...where(test, "test.csv")].join(", and ")}.`,
      fix: "Give both files the same columns, apart from the targets.",
      repair: { kind: "withhold", columns: oneSided },
    });
  }
  const surplus = without(sample, [idColumn, ...submissionColumns]);
  if (usable && surplus.length > 0) {
    const message = `${TASK_FILES.sample} has ${listed(surplus)}, which the grader refuses.`;
    defects.push({ code: "sample-invalid", message, fix: `Keep only ${listed([idColumn, ...submissionColumns])}.` });
  }
  const unknownKeys = without(keys ?? [], [...train, ...hidden]);
  if (keys?.length === 0 || unknownKeys.length > 0) {
    defects.push({
      code: "split-key-missing",
      message: `The ${split?.kind} split's key, ${listed(unknownKeys) || "which task.json does not name"}, is in neither train.csv nor ${TASK_FILES.splitKeys}.`,
      fix: 'Name a column of one of them in "split".',
    });
  }
  return { defects, usable };
}
