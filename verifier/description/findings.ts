import { defineFinding, type Public } from "../../task/finding.ts";
import { type Direction, TASK_FILES } from "../../task/schema.ts";
import { asCode, asCodeList } from "../wording.ts";

export const missingDescription = defineFinding("missing-description", (f: { exists: boolean }) => ({
  message: `${TASK_FILES.description} is ${f.exists ? "empty" : "missing"}.`,
  fix: "Say what to predict and how it is scored.",
}));

function disagreement<Facts extends object>(claim: (facts: Facts) => string) {
  return defineFinding("description-disagrees", (facts: Facts) => ({
    message: `The description ${claim(facts)}.`,
    fix: "Make the description agree with task.json and the files.",
  }));
}

export const wrongMetric = disagreement(
  (f: { stated: Public[]; metric?: Public }) =>
    `names the metric ${asCodeList(f.stated)}, but the task is scored by ${asCode(f.metric)}`,
);

export const wrongDirection = disagreement(
  (f: { stated: Direction; metric: Public; direction: Direction }) =>
    `says that ${f.stated} is better, but for ${f.metric} ${f.direction} is`,
);

export const wrongColumns = disagreement(
  (f: { stated: Public[]; columns: Public[] }) =>
    `gives the submission the columns ${asCodeList(f.stated)}, but the grader wants ${asCodeList(f.columns)}`,
);

export const wrongTarget = disagreement(
  (f: { stated: Public[]; columns: Public[] }) =>
    `asks for ${asCodeList(f.stated)}, but the target is ${asCodeList(f.columns)}`,
);

export const wrongIdColumn = disagreement(
  (f: { stated: Public; column: Public }) => `calls the id column ${asCode(f.stated)}, but it is ${asCode(f.column)}`,
);

export const wrongClasses = disagreement(
  (f: { stated: Public[]; classes: Public[] }) =>
    `lists the class ${asCodeList(f.stated)}, but the classes are ${asCodeList(f.classes)}`,
);

export const absentFiles = disagreement(
  (f: { files: Public[] }) => `mentions ${asCodeList(f.files)}, which public/ does not hold`,
);
