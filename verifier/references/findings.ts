import { counted } from "../../runtime/figures.ts";
import { defineFinding, type Public, type Wording } from "../../task/finding.ts";
import { asCode, asCodeList, percent } from "../wording.ts";

export const emptyInTest = defineFinding("empty-in-test", (f: { columns: Public[] }) => ({
  message: `test.csv leaves ${asCodeList(f.columns)} empty, although the training rows have values there.`,
  fix: "Fill it in, or withhold it from both files.",
  repair: { kind: "withhold", columns: f.columns },
}));

export const missingMedia = defineFinding("missing-media", (f: { column: Public; count: number; files: Public[] }) => ({
  message: `${asCode(f.column)} names ${counted(f.count, "file")} that public/ lacks or that is empty: ${asCodeList(f.files)}.`,
  fix: "Add the files, or remove their rows. Paths are relative to public/.",
}));

export const missingSideTable = defineFinding("missing-file", (f: { file: Public }) => ({
  message: `The side table ${asCode(f.file)} is not in public/.`,
  fix: "Add it, or remove it from task.json.",
  repair: { kind: "drop-side-table", file: f.file },
}));

interface Join {
  file: Public;
  column: Public;
  references: Public;
}

const theJoin = (f: Join) => `The join from ${asCode(f.column)} to ${asCode(f.references)} of ${f.file}`;

export const missingJoinColumn = defineFinding("missing-column", (f: Join) => ({
  message: `${theJoin(f)} needs a column that test.csv lacks.`,
  fix: "Mend the key in task.json.",
  repair: { kind: "drop-side-table", file: f.file },
}));

export const brokenJoin = defineFinding("broken-join", (f: Join & { testShare: number; trainShare: number }) => ({
  message: `${theJoin(f)} finds no row for ${percent(f.testShare)} of the test rows and ${percent(f.trainShare)} of the training rows.`,
  fix: "Add the missing rows to the side table, or mend its key.",
  repair: { kind: "drop-side-table", file: f.file },
}));

function notAsDeclared(file: string, declared: "training" | "past", but: string, fix: string): Wording {
  const message = `task.json says that ${file} holds only "${declared}" rows, but ${but}.`;
  return { message, fix, repair: { kind: "drop-side-table", file } };
}

export const joinsToTestRows = defineFinding("side-rows-overlap", (f: { file: Public; rows: number }) =>
  notAsDeclared(
    f.file,
    "training",
    `test rows join to ${counted(f.rows, "row")} of it`,
    'Remove those rows or, if they are known beforehand, declare "all".',
  ),
);

export const pastWithoutTime = defineFinding("side-table-time", (f: { file: Public; isTimeSplit: boolean }) =>
  notAsDeclared(
    f.file,
    "past",
    f.isTimeSplit ? "it names no timeColumn" : "the split is not by time",
    "Mend sideTables or split in task.json.",
  ),
);

const runsLate = (f: { file: Public; rows: number; last: Public; testStart: Public }) =>
  notAsDeclared(
    f.file,
    "past",
    `it runs to ${asCode(f.last)}, with ${counted(f.rows, "row")} not before the test rows' start at ${asCode(f.testStart)}`,
    "Remove the rows from that time on.",
  );

export const runsIntoTestPeriod = defineFinding("side-rows-overlap", runsLate);
export const runsToSharedTime = defineFinding("time-boundary-shared", runsLate);
