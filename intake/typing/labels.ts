import { counted } from "../../runtime/figures.ts";
import { type Database, identifier, literal } from "../../runtime/sql.ts";
import { sum } from "../../runtime/statistics.ts";
import { areBooleanLabels, isMissingMarker, mixedTruths } from "../cells.ts";
import { type ReadRules, readsSince } from "../options.ts";
import { textRows } from "../staging.ts";
import { quoted } from "../wording.ts";
import { type Attempt, isProse } from "./evidence.ts";

/** A column with more spellings than this, counted in each shard, is not one of labels. */
const MOST_FORMATS = 2_000;
const FEW_CLASSES = 30;
/** Shorter labels may be symbols, as the genotypes Aa and AA are. */
const WORDS = { one: /^\p{L}{5}/u, several: /^\p{L}{3}$|^\p{L}{5}/u };

interface Use {
  label: string;
  part: string;
  rows: number;
}

function looseForm(label: string): string {
  return label
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\s+/g, "")
    .replace(/(?<=[^.])\.$/, "");
}

/**
 * Merges spellings of one label where that is safe: they are true or false, each shard keeps to one of them, or a few
 * classes are words in any letter case. Other near twins may be different things, so they only get a note.
 */
async function mergeTwins(
  database: Database,
  table: string,
  from: string,
  name: string,
  cell: string,
  rules: ReadRules,
): Promise<string[]> {
  const rows = await textRows(
    database,
    `SELECT ${cell} AS label, part, count(*) AS n FROM ${from} WHERE ${cell} IS NOT NULL GROUP BY ALL ORDER BY n DESC, part, label LIMIT ${MOST_FORMATS}`,
  );
  if (rows.length === MOST_FORMATS) return [];
  const uses: Use[] = rows.map(([label = "", part = "", count]) => ({ label, part, rows: Number(count) }));
  const answers = uses.map((use) => use.label).filter((label) => !isMissingMarker(label));
  const truths = rules.firstRules ? undefined : mixedTruths(answers);
  const isBoolean = truths !== undefined || areBooleanLabels(answers);
  const meaningOf = (label: string) => truths?.find((spellings) => spellings.includes(label))?.[0];
  const classes = [...Map.groupBy(new Set(answers), (label) => label.toLowerCase())];
  const mixed = classes.flatMap(([word, spellings]) => (spellings.length > 1 ? word : []));
  const ignoresCase =
    readsSince(rules, 3) &&
    classes.length <= FEW_CLASSES &&
    mixed.some((word) => (mixed.length > 1 ? WORDS.several : WORDS.one).test(word));
  const notes: string[] = [];
  for (const twins of Map.groupBy(uses, (use) => meaningOf(use.label) ?? looseForm(use.label)).values()) {
    const labels = [...new Set(twins.map((use) => use.label))];
    const [first = ""] = labels;
    const kept = meaningOf(first) ?? labels.find((label) => !label.endsWith(".")) ?? first;
    const rowsWith = (label: string) => counted(sum(twins.map((use) => (use.label === label ? use.rows : 0))), "row");
    const isShardHabit = new Set(twins.map((use) => use.part)).size === twins.length;
    for (const label of labels.filter((other) => other !== kept)) {
      if (isShardHabit || isBoolean || (ignoresCase && label.toLowerCase() === kept.toLowerCase())) {
        await database.run(
          `UPDATE ${table} SET ${identifier(name)} = ${literal(kept)} WHERE ${identifier(name)} = ${literal(label)}`,
        );
        notes.push(`In ${quoted(name)}, merged ${quoted(label)} (${rowsWith(label)}) with ${quoted(kept)}.`);
      } else {
        notes.push(
          `In ${quoted(name)}, ${quoted(label)} (${rowsWith(label)}) and ${quoted(kept)} differ only in case, spacing or a full stop. They were kept apart.`,
        );
      }
    }
    if (!isBoolean && isMissingMarker(kept) && !/^(none|nil)$/i.test(kept)) {
      notes.push(
        `In ${quoted(name)}, kept ${quoted(kept)} (${rowsWith(kept)}) as text. If it means a missing value, pass --missing ${quoted(kept)}.`,
      );
    }
  }
  return notes
    .slice(0, 12)
    .concat(notes.length > 12 ? [`${quoted(name)} has ${notes.length - 12} more such spellings.`] : []);
}

/** A value without the differences that nobody can see: accents stored as separate characters, and no-break spaces. */
function visibleForm(value: string): string {
  return `replace(nfc_normalize(${value}), chr(160), ' ')`;
}

/** Makes the spellings of each label in a written column agree, and returns notes on what it did or saw. */
export async function reconcileLabels(
  database: Database,
  table: string,
  from: string,
  { column, parser }: Attempt,
  rules: ReadRules,
): Promise<string[]> {
  const { name, cell, sample, seen } = column;
  if (parser.kind !== "text") {
    const answers = seen.filter((value) => !isMissingMarker(value));
    return areBooleanLabels(answers) || mixedTruths(answers)
      ? mergeTwins(database, table, from, name, cell, rules)
      : [];
  }
  const repeats = new Set(sample).size <= Math.max(10, sample.length / 2);
  if (isProse(sample)) return repeats ? mergeTwins(database, table, from, name, cell, rules) : [];
  const stored = identifier(name);
  const changed = await database.number(
    `UPDATE ${table} SET ${stored} = ${visibleForm(stored)} WHERE ${stored} <> ${visibleForm(stored)}`,
  );
  const notes =
    changed > 0 ? [`In ${quoted(name)}, gave ${counted(changed, "value")} ordinary spaces and composed accents.`] : [];
  return repeats
    ? notes.concat(await mergeTwins(database, table, from, name, changed > 0 ? visibleForm(cell) : cell, rules))
    : notes;
}
