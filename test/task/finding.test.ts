import { expect, test } from "vitest";
import { defineFinding, findingSchema, type Public, Secret, withSecretQuotes } from "../../task/finding.ts";
import { guessGateStatus, guessWithoutAnswers } from "../../task/first-release.ts";

const rareLabel = defineFinding("rare-label", (f: { column: Public; rows: number; label: Public | Secret }, show) => ({
  message: `${f.column} is ${show(f.label, (label) => `"${label}"`)} on ${f.rows} rows.`,
  fix: `Remove ${show(f.label)}.`,
}));

test("a finding carries its columns and figures, and a second wording only where it quotes an answer", () => {
  const finding = { code: "rare-label", message: 'y is "owl" on 2 rows.', fix: "Remove owl." };
  const facts = { columns: ["y"], figures: { rows: 2 } };
  expect(rareLabel({ column: "y", rows: 2, label: "owl" })).toStrictEqual({ ...finding, ...facts });
  const secret = rareLabel({ column: "y", rows: 2, label: new Secret("owl") });
  expect(secret).toStrictEqual({
    ...finding,
    ...facts,
    withoutAnswers: { message: "y is … on 2 rows.", fix: "Remove …." },
  });
  expect(findingSchema.parse(JSON.parse(JSON.stringify(secret)))).toStrictEqual(secret);
});

test("a secret gives nothing away to a wording that goes round `show`, and a foreign sentence loses its quotations", () => {
  expect(`${new Secret("owl")}${JSON.stringify(new Secret("owl"))}`).not.toContain("owl");
  expect(Secret.hide(withSecretQuotes('Line 3 holds "a \\" owl" and `owl`.'))).toBe("Line 3 holds … and ….");
});

test("a finding of the first release stays marked as one, however often it is stored again", () => {
  const stored = { code: "no-signal", message: "None.", fix: "Add some.", repair: { kind: "redesign" } };
  const read = findingSchema.parse(stored);
  expect(read).toEqual({ ...stored, columns: [], figures: {}, sentencesOnly: true });
  expect(findingSchema.parse(read)).toEqual(read);
});

test.each([
  ["unknown-class", "`y` holds `owl`.", "`y` holds …."],
  ["nearly-repeated-media", "Compare test row `7` with training row `1`.", "Compare test row … with training row …."],
  ["target-in-file", "The files give `y` (such as owl.txt).", "The files give `y` (such as …)."],
  ["grader-fault", 'The answers hold "owl".', "The answers hold …."],
  ["strong-column", "`x` gives `y`.", undefined],
])("the first release's %s is shown without what may be an answer", (code, message, shown) => {
  expect(guessWithoutAnswers({ code, message, fix: "" }, ["y"])?.message).toBe(shown);
});

test.each([
  [{ name: "leaks", passed: true, notChecked: ["Some files."] }, "passed"],
  [{ name: "leaks", passed: false, defects: [{}] }, "failed"],
  [{ name: "leaks", passed: false }, "skipped"],
  [{ name: "review", passed: true, notChecked: ["No model."] }, "skipped"],
])("the first release's gate %j has the status %s", (gate, status) => {
  expect(guessGateStatus({ defects: [], notChecked: [], ...gate })).toBe(status);
});
