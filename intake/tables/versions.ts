// A corpus is often published in several forms: by word and by syllable, raw and cleaned, in two languages. Stacked, they
// would put one example on both sides of a split.

import type { Database } from "../../runtime/sql.ts";
import { sum } from "../../runtime/statistics.ts";
import { correlationOf } from "../arrays/values.ts";
import { wordsOf } from "../names.ts";
import { textRows } from "../staging.ts";
import { indexIn, type Part } from "./draft.ts";

const LEAST_ROWS = 50;
const ROWS_COMPARED = 300;
/** In characters. Shorter cells are no texts. */
const LEAST_LENGTH = 20;
const LEAST_CORRELATION = 0.8;
const LEAST_SHARED = 0.5;
/** Cleaning may drop both rows and words, and then only the name tells. */
const VERSION =
  /^(clean(ed)?|(pre)?process(ed)?|normali[sz]ed|stemmed|tokeni[sz]ed|translated|aug(mented)?|balanced|oversampled|synthetic)$/;

const versionOf = ([part]: Part[]) =>
  wordsOf(part?.file ?? "")
    .filter((word) => VERSION.test(word))
    .join();

/** Some files' rows and their texts, as SQL, with how long the first few texts of each file are. */
interface Texts {
  parts: Part[];
  selects: string[];
  lengths: number[][];
}

/** The column with the longest cells, if those are texts. */
async function longestColumn(database: Database, part: Part): Promise<string | undefined> {
  const means = part.columns.map(({ index }) => `coalesce(avg(length(c${index})), 0) AS mean${index}`);
  const [cells = []] = await textRows(database, `SELECT ${means} FROM (FROM ${part.table} LIMIT ${ROWS_COMPARED})`);
  const lengths = cells.map(Number);
  return Math.max(...lengths) >= LEAST_LENGTH ? part.columns[lengths.indexOf(Math.max(...lengths))]?.name : undefined;
}

async function textsOf(database: Database, parts: Part[], names: string[], column: string): Promise<Texts> {
  const selects = parts.map((part) => {
    const cells = names.map((name) => `c${indexIn(part, name)}`);
    return `SELECT c${indexIn(part, column)} AS text, hash(${cells}) AS row FROM ${part.table}`;
  });
  const lengths = [];
  for (const select of selects) {
    const rows = await textRows(database, `SELECT ln(1 + length(text)) FROM (${select} LIMIT ${ROWS_COMPARED})`);
    lengths.push(rows.map(Number));
  }
  return { parts, lengths, selects };
}

/** Whether `later` is long in the same rows as one of the `earlier`, or has their letters, without being a mere copy. */
async function isFormOf(database: Database, later: Texts, earlier: Texts[]): Promise<boolean> {
  const rowsOf = (all: Texts[]) =>
    `FROM (${all.flatMap(({ selects }) => selects).join(" UNION ALL ")}) WHERE text <> ''`;
  const letters = "left(regexp_replace(lower(text), '[^\\pL]+', '', 'g'), 200)";
  const shareIn = (key: string) => `avg((${key} IN (SELECT ${key} ${rowsOf(earlier)}))::INT)`;
  const [[equal, alike] = []] = await textRows(
    database,
    `SELECT ${shareIn("row")} AS equal, ${shareIn(letters)} AS alike
     FROM (${rowsOf([later])} ORDER BY hash(text) LIMIT ${ROWS_COMPARED})`,
  );
  const filesOf = ({ parts, lengths }: Texts) => parts.map(({ rows }, at) => ({ rows, lengths: lengths[at] ?? [] }));
  const areInStep = filesOf(later).some(({ rows, lengths }) =>
    earlier
      .flatMap(filesOf)
      .some(
        (other) =>
          other.rows === rows && rows >= LEAST_ROWS && correlationOf(lengths, other.lengths) >= LEAST_CORRELATION,
      ),
  );
  return Number(equal) < 1 && (areInStep || Number(alike) >= LEAST_SHARED);
}

/** A mark for each corpus of texts, which two share only if they hold different examples. */
export async function markVersions(database: Database, corpora: Part[][]): Promise<string[]> {
  const first = corpora[0]?.[0];
  const column = first && (await longestColumn(database, first));
  if (!first || column === undefined) return corpora.map(versionOf);
  const names = first.columns.map(({ name }) => name);
  const versions: Texts[][] = [];
  const rowsIn = (parts: Part[]) => sum(parts.map(({ rows }) => rows));
  for (const parts of corpora.toSorted((a, b) => rowsIn(b) - rowsIn(a))) {
    const texts = await textsOf(database, parts, names, column);
    let at = 0;
    while (at < versions.length && (await isFormOf(database, texts, versions[at] ?? []))) at++;
    versions[at] = [...(versions[at] ?? []), texts];
  }
  return corpora.map(
    (parts) => `${versions.findIndex((held) => held.some((texts) => texts.parts === parts))}${versionOf(parts)}`,
  );
}
