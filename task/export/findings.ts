import { quoted } from "../../intake/wording.ts";
import { defineFinding, type Public, type Secret } from "../finding.ts";

export const notVerified = defineFinding("not-verified", (f: { consequence: Public }) => ({
  message: `The task has no baseline ladder or reward anchors, so ${f.consequence}.`,
  fix: "Run `heldout verify --write` on it, and export it again.",
}));

export const RESPELL = "Respell one of them, or export to harbor, whose grader reads the file itself.";

export const answersReadAlike = defineFinding("read-alike", (f: { column: Public; spellings: Secret }, show) => ({
  message: `pandas reads ${show(f.spellings)} in ${quoted(f.column)} alike, so a submission that holds them can score differently.`,
  fix: RESPELL,
}));
