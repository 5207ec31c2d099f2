import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { readCard } from "../../intake/card/card.ts";
import type { ReadOptions } from "../../intake/dataset.ts";
import { readRecords } from "../../intake/delimited/records.ts";
import { takeInventory } from "../../intake/files/inventory.ts";
import { LIMITS } from "../../intake/limits.ts";
import { extensionOf } from "../../intake/names.ts";
import { sampleAmong } from "../../intake/tables/layout.ts";
import { quotedList } from "../../intake/wording.ts";
import { inputError } from "../../runtime/errors.ts";
import { writeAtomic, writeJson } from "../../runtime/files.ts";
import { describeOwnFiles } from "../../task/build/description.ts";
import { copyFiles } from "../../task/build/media.ts";
import { TASK_FILES, TASK_FORMAT } from "../../task/schema.ts";
import { refuseDoubt } from "../builtin/choice.ts";
import { namedMetrics } from "../builtin/metric-names.ts";
import { metricNamed } from "../builtin/metrics.ts";
import { type DataRequest, requireKnown, type Staged } from "./request.ts";

/** Writes a task of the user's files as they are, archives unpacked. `why` says why it has no folds. */
export async function stageFree(
  path: string,
  request: DataRequest & ReadOptions,
  { folder, why }: { folder: string; why: string },
): Promise<Staged> {
  const { name, files, cards } = await takeInventory(path, { ...request, limits: LIMITS });
  if (files.length === 0) throw inputError("no-dataset", `${path} holds no data files.`, "Name a folder that does.");
  const card = await readCard(cards);
  const [named] = namedMetrics(request, card);
  const known = named && metricNamed(refuseDoubt(named).value);
  if (known) requireKnown(named, request);
  const direction = request.direction ?? known?.direction;
  if (!direction) {
    const message = `${why} Scripts can score themselves, but nothing says whether a higher or a lower score is better.`;
    throw inputError("no-direction", message, "Give --direction higher or lower, or a --metric that heldout knows.");
  }

  await copyFiles([...files, ...cards], join(folder, TASK_FILES.public));
  const delimited = files.filter((file) => ["csv", "tsv"].includes(extensionOf(file.name)));
  const sampleFile = sampleAmong(delimited, (file) => file.name);
  const sample = sampleFile && (await readRecords(sampleFile.path, request));
  if (sample) await writeAtomic(join(folder, TASK_FILES.sample), stringify([sample.header, ...sample.rows]));
  const [idColumn = "id", ...targets] = sample?.header ?? [];
  const spec = { format: TASK_FORMAT, id: name, layout: "free", metric: "custom", direction, idColumn, targets };
  await writeJson(join(folder, TASK_FILES.spec), spec);
  const metric = request.metric ?? named?.value ?? "the goal's metric";
  const remarks = [
    request.targets && `Predict ${quotedList(request.targets)}.`,
    named && `The metric is ${metric}.`,
    request.group && `Validate on values of ${quotedList(request.group)} that training does not see.`,
    request.time && `Validate on the latest data by ${quotedList(request.time)}.`,
  ].filter((remark) => remark !== undefined);
  await writeAtomic(join(folder, TASK_FILES.description), describeOwnFiles(request.goal, remarks, card));

  const notes = [
    `${why} Scripts get the files as they are, and report their own scores.`,
    `Metric: ${metric}; ${direction} is better.`,
  ];
  return { layout: "free", targets: request.targets ?? targets, metric, graded: false, notes };
}
