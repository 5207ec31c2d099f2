import { join } from "node:path";
import type { Dataset } from "../../intake/types.ts";
import { listed, quoted } from "../../intake/wording.ts";
import { counted } from "../../runtime/figures.ts";
import { writeAtomic, writeJson } from "../../runtime/files.ts";
import { attach, datasetTable } from "../../task/build/context.ts";
import { fieldsNamed, flattened, viewFields } from "../../task/build/fields.ts";
import { quotedList } from "../../task/grading/refusal.ts";
import { type Scoring, TASK_FILES, TASK_FORMAT } from "../../task/schema.ts";
import { openWorkspace } from "../../task/split/workspace.ts";
import { type Aim, aimOf } from "./aim.ts";
import { descriptionOf } from "./files.ts";
import { isNative, rewrite, strangeClass } from "./form.ts";
import { fitLabels } from "./labels.ts";
import { decided } from "./notes.ts";
import { type Written, writePublic } from "./public.ts";
import type { TrainAndTest } from "./read.ts";
import type { DataRequest, Staged } from "./request.ts";
import { flaggedSplit, splitLikeTest } from "./split.ts";
import { ownColumns } from "./targets.ts";

/** Writes a task whose test rows are the user's own, with answers only if their test file holds them all. */
export async function stageTrainAndTest(
  dataset: Dataset,
  rows: TrainAndTest,
  request: DataRequest,
  folder: string,
): Promise<Staged> {
  const aim = aimOf(dataset, rows, request);
  const { form } = aim;
  await using workspace = await openWorkspace(`${folder}.scratch`);
  const { database } = workspace;
  await attach(database, dataset.database, "dataset");
  const fields = await viewFields(database, "source", datasetTable(rows.table.name), rows.table.columns);
  const place = `${fieldsNamed(fields, [rows.placeColumn])[0]?.sql}::BIGINT`;
  const { targets, scoring } = await fitLabels(database, { fields, place }, aim, request);

  const hidden = [...aim.targets.value, ...(request.drop ?? [])];
  const others = ownColumns(rows).filter(({ name }) => !hidden.includes(name));
  const features = fields.filter((field) => others.some(({ name }) => name === field.name)).map(flattened);
  const shown = others.filter(({ name }) => !rows.unlabelled.includes(name));
  const classes = scoring.classes !== undefined && targets.length === 1;
  const split = flaggedSplit(request) ?? (await splitLikeTest(database, { dataset, rows, classes }, shown));
  const plan = { dataset, rows, form, scoring, split: split.value, place, features, targets };
  const written = await writePublic(workspace, plan, folder);

  const { prediction: _, submissionColumns: __, ...rules } = scoring;
  await writeJson(join(folder, TASK_FILES.spec), { format: TASK_FORMAT, id: dataset.name, ...rules, ...written.spec });
  const remarks = [
    `Predict ${quotedList(scoring.targets)} for each row of test.csv.`,
    "The files are those listed under Data, whatever else is said of them here.",
  ];
  await writeAtomic(join(folder, TASK_FILES.description), descriptionOf(request.goal, remarks, dataset.card));

  return {
    layout: "train-test",
    ...decided(
      { targets: aim.targets, metric: aim.metric, split },
      rowsNote(rows, written),
      furtherNotes(rows, aim, scoring, written),
    ),
    graded: written.graded,
    reformat: (path) => rewrite(path, form, scoring),
  };
}

function rowsNote({ files, testRows }: TrainAndTest, { trainRows, graded }: Written): string {
  const labels = graded ? ", whose labels are kept back for one test score" : "";
  return `Learning from ${counted(trainRows, "row")} of ${listed(files.train)}, to predict the ${testRows} of ${listed(files.test)}${labels}.`;
}

function furtherNotes(rows: TrainAndTest, { form }: Aim, scoring: Scoring, written: Written): string[] {
  const dropped = rows.table.rows - rows.testRows - written.trainRows;
  const strange = strangeClass(form, scoring);
  const own = quotedList([scoring.idColumn, ...scoring.submissionColumns]);
  return [
    scoring.prediction === "probability" &&
      `The probability predicted is that of ${quoted(scoring.positiveClass ?? "")}.`,
    strange !== undefined &&
      `The sample holds ${quoted(strange)}, but predictions will be the training file's classes: ${quotedList(scoring.classes ?? [])}.`,
    dropped > 0 && `Left out ${counted(dropped, "training row")} with no label.`,
    ...written.notes,
    !isNative(form, scoring) && `solution.py writes the columns ${own}; heldout puts them in the sample's form.`,
  ].filter((note) => note !== false);
}
