import { z } from "zod";
import { defineFinding, type Finding, type Public, type Show, type Wording } from "../../task/finding.ts";
import { asCode, percent } from "../wording.ts";
import { joinedWithAnd, type ProbeFact, probeFactSchema, sentence } from "./phrases.ts";

/** One-hot pieces of 77 classes are one fault. Past this many findings with one code, the rest are merged. */
const MOST_FINDINGS_PER_CODE = 8;

interface Leak {
  claim: ProbeFact;
  columns: Public[];
  /** The public file that holds the leak, and whether task.json declares it as a side table. */
  file: Public | null;
  isSideTable: boolean;
  /** Whether the task has features besides `columns`. */
  leavesFeatures: boolean;
}

const namesOf = (columns: string[]) => joinedWithAnd(columns.map((name) => `\`${name}\``));

const withhold = ({ columns }: Pick<Leak, "columns">): Omit<Wording, "message"> => ({
  fix: `Remove ${namesOf(columns)} from the train and test files.`,
  repair: { kind: "withhold", columns },
});

const VOUCH = 'give --keep, or list it under "knownColumns" in task.json';

/** The builder has renamed and encoded the files already, so what is left cannot be cleaned: only done without. */
const withoutFiles = (fix: string) => (f: Leak) => ({
  fix,
  repair: f.columns.length > 0 && f.leavesFeatures ? withhold(f).repair : ({ kind: "redesign" } as const),
});

const shuffle = () => ({ fix: "Shuffle the rows, then give them new ids." });
const splitBy =
  (kind: "time" | "group") =>
  ({ columns }: Leak): Omit<Wording, "message"> => ({
    fix: `Split by ${namesOf(columns)}, or shuffle the rows and give them new ids.`,
    repair: { kind: "split", split: { kind, column: columns } },
  });
const saveAsTable = () => ({ fix: "Remove the file from public/, or save it as CSV, JSON or Parquet." });

/** Each code that a probe reports, and what to do about it. Its message is the probe's claim, as `phrases.ts` words it. */
const REMEDIES = {
  "target-copied": withhold,
  "target-determined": withhold,
  "function-of-target": withhold,
  "target-from-columns": withhold,
  "target-in-missingness": (f) => ({
    ...withhold(f),
    fix: `${withhold(f).fix} If it is an optional field that only some of a class fill, and is known at prediction time, ${VOUCH}.`,
  }),
  "target-in-value": withhold,
  "target-in-other-row": withhold,
  "target-in-text": (f) => ({
    ...withhold(f),
    fix: `Remove the giveaway from ${namesOf(f.columns)}, or withhold the column.`,
  }),
  "target-in-file-name": withoutFiles("Put the files in one folder, named by their rows' ids."),
  "target-in-metadata": withoutFiles(
    "Encode the files afresh, in one size and rate, without metadata or padding, and write them in shuffled order.",
  ),
  "target-in-id": shuffle,
  "target-in-order": shuffle,
  "target-in-sample": () => ({ fix: "Fill sample_submission.csv with one constant prediction." }),
  "target-in-description": () => ({ fix: "Use made-up values in the description's examples." }),
  "target-in-file": ({ claim, file, isSideTable }) => {
    if (file === null) return claim.kind === "in-row-files" ? { fix: "Remove or rewrite these files." } : saveAsTable();
    const repair = isSideTable ? ({ kind: "drop-side-table", file } as const) : undefined;
    return { fix: `Remove ${file} from public/, or its rows for the test set.`, repair };
  },
  "strong-column": (f) => ({
    fix: `Check that ${namesOf(f.columns)} is known at prediction time. If so, ${VOUCH}; if not, withhold it.`,
    repair: f.claim.kind === "rest-is-noise" ? withhold(f).repair : undefined,
  }),
  "ordered-rows": splitBy("time"),
  "grouped-rows": splitBy("group"),
  "target-in-recurrence": () => ({
    fix: "Draw the examples so that each text or file is used equally often whatever the label, and on one side only.",
    repair: { kind: "redesign" },
  }),
  "unlisted-file": () => ({ fix: "Remove each file from public/, or say in the description what it is." }),
  "unreadable-file": saveAsTable,
} satisfies Record<string, (leak: Leak) => Omit<Wording, "message">>;

/** What `Report` in `probes/report.py` records of a defect or a warning. */
export const probedSchema = z.object({
  code: z.enum(Object.keys(REMEDIES) as (keyof typeof REMEDIES)[]),
  claim: probeFactSchema,
  columns: z.array(z.string()),
  file: z.string().nullable(),
});
type Probed = z.infer<typeof probedSchema>;

/** The findings, grouped by code. */
export function findingsOf(probed: Probed[], sideTables: string[], features: string[]): Finding[] {
  return [...Map.groupBy(probed, ({ code }) => code)].flatMap(([code, same]) => {
    const leak = defineFinding(code, (f: Leak, show: Show) => ({
      message: sentence(f.claim, show),
      ...REMEDIES[code](f),
    }));
    const findings = same.map(({ claim, columns, file }) =>
      leak({
        ...numbersOf(claim),
        claim,
        columns,
        file,
        isSideTable: sideTables.some((name) => name === file),
        leavesFeatures: features.some((name) => !columns.includes(name)),
      }),
    );
    const rest = findings.slice(MOST_FINDINGS_PER_CODE);
    if (rest.length === 0 || rest.some(({ repair }) => repair?.kind !== "withhold")) return findings;
    const merged = defineFinding(code, theSameHolds)({ columns: rest.flatMap(({ columns }) => columns) });
    return [...findings.slice(0, MOST_FINDINGS_PER_CODE), merged];
  });
}

function theSameHolds(f: { columns: Public[] }): Wording {
  return { message: `The same holds for ${namesOf(f.columns)}.`, ...withhold(f) };
}

/** A claim's own numbers, and those of the claim that it adds to. */
function numbersOf({ claim, ...fields }: ProbeFact): object {
  const own = Object.entries(fields).filter(([, value]) => typeof value === "number");
  return { ...(claim ? numbersOf(claim as ProbeFact) : {}), ...Object.fromEntries(own) };
}

const REMOVE_ANSWERS = "Remove them from public/.";

export const answersCopied = defineFinding("answers-in-public", (f: { file: Public }) => ({
  message: `public/${f.file} is a copy of the answers.`,
  fix: REMOVE_ANSWERS,
}));

export const answersInColumn = defineFinding(
  "answers-in-public",
  (f: { file: Public; column: Public; share: number }) => ({
    message: `In public/${f.file}, ${asCode(f.column)} gives ${percent(f.share)} of the answers.`,
    fix: REMOVE_ANSWERS,
  }),
);
