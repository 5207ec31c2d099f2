import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { readSubmission } from "../../task/grading/submission.ts";
import { type Scoring, taskSpecSchema } from "../../task/schema.ts";
import { resolveScoring } from "../../task/scoring.ts";
import { writeSubmission } from "../../task/submission-file.ts";
import { tempFolder } from "../support/folders.ts";
import { dialect, fuzz } from "../support/fuzz.ts";

let path: string;
let [numbers, texts]: Scoring[] = [];

beforeAll(async () => {
  const scoringOf = (metric: string) =>
    resolveScoring(
      taskSpecSchema.parse({ format: 1, id: "t", idColumn: "id", targets: ["y"], metric }),
      async () => [],
    );
  path = join(await tempFolder(), "submission.csv");
  [numbers, texts] = await Promise.all([scoringOf("mae"), scoringOf("exact_match")]);
});

async function readNumbers(content: string | Uint8Array, ids: string[]) {
  await writeFile(path, content);
  const reading = await readSubmission(path, numbers as Scoring, ids);
  return reading.valid ? reading.predictions.map(([cell]) => Number(cell) + 0) : reading;
}

const idsOf = ({ length }: unknown[]) => Array.from({ length }, (_, row) => String(row + 1));
const thousandths = fc.integer({ min: -2e6, max: 2e6 }).map((count) => count / 1000);
const values = fc.array(fc.oneof(thousandths, fc.integer(), fc.double({ noNaN: true, min: -1e100, max: 1e100 })), {
  minLength: 1,
  maxLength: 8,
});

test("numbers are read the same in any order and dialect, unless the file could mean two things", async () => {
  const property = fc.asyncProperty(values, dialect, fc.nat(), fc.boolean(), fc.boolean(), async (...drawn) => {
    const [expected, saved, turn, decimalComma, swapped] = drawn;
    const rows = expected.map((value, row) => [row + 1, String(value).replace(".", decimalComma ? "," : ".")]);
    rows.push(...rows.splice(0, turn % rows.length));
    const table = [["id", "y"], ...rows].map((row) => (swapped ? row.toReversed() : row));
    const read = await readNumbers(stringify(table, saved), idsOf(expected));
    // Where no semicolon hints at a decimal comma, 1,234 may be a thousand.
    const withComma = rows.map(([, cell]) => String(cell)).filter((cell) => cell.includes(","));
    const isAmbiguous = withComma.length > 0 && withComma.every((cell) => /^-?[1-9]\d{0,2},\d{3}$/.test(cell));
    if (isAmbiguous && saved.delimiter !== ";") expect(read).toMatchObject({ code: "not-a-number" });
    else expect(read).toEqual(expected.map((value) => value + 0));
  });
  await fc.assert(property, fuzz(60));
});

test("any text that heldout writes is read back as it was", async () => {
  const pieces = [...",;\t|\"'\\# \n\r=aé1", "id", "y", "Total", "sep=", "```", "NA", "\ufeff"];
  const cells = fc.array(fc.string({ unit: fc.constantFrom(...pieces) }), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(cells, async (written) => {
    const predictions = written.map((cell) => [cell]);
    await writeSubmission(path, texts as Scoring, idsOf(written), predictions);
    expect(await readSubmission(path, texts as Scoring, idsOf(written))).toEqual({ valid: true, predictions });
  });
  await fc.assert(property, fuzz(60));
});

test("damage to one row is refused with a reason, or changes no other row", async () => {
  const junk = fc.string({ unit: fc.constantFrom(...',;\t".-e0 \n#x\0'), maxLength: 3 });
  const property = fc.asyncProperty(values, fc.nat(), fc.nat(), fc.nat(3), junk, async (...drawn) => {
    const [expected, place, column, removed, inserted] = drawn;
    const lines = expected.map((value, row) => `${row + 1},${value}`);
    const row = place % lines.length;
    const line = [...(lines[row] as string)];
    lines[row] = line.toSpliced(column % (line.length + 1), removed, inserted).join("");
    const read = await readNumbers(["id,y", ...lines].join("\n"), idsOf(expected));
    if (!Array.isArray(read)) return void expect(read.reason).toMatch(/\w+ \w+/);
    expect(read.every(Number.isFinite)).toBe(true);
    expect(read.toSpliced(row, 1)).toEqual(expected.toSpliced(row, 1).map((value) => value + 0));
  });
  await fc.assert(property, fuzz(80));
});

test("random bytes are refused by name", async () => {
  const start = fc.constantFrom("", "id,y\n", "\ufeff", "\x1f\x8b", "PK\x03\x04");
  const property = fc.asyncProperty(start, fc.uint8Array({ maxLength: 60 }), async (text, bytes) => {
    const read = await readNumbers(Buffer.concat([Buffer.from(text), bytes]), ["first", "second"]);
    expect(read).toMatchObject({ valid: false, code: expect.any(String), reason: expect.not.stringContaining(path) });
  });
  await fc.assert(property, fuzz(40));
});
