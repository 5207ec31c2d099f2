import { clip } from "../excerpt.ts";
import { applyEdits, replaceBlock, takeEdits } from "./edits.ts";
import { type Block, splitFences } from "./fences.ts";

const PLAN_CHARACTERS = 1000;
const PYTHON_TAG = /^(py|python|ipython)\d*$/;
const IMPORT = /^(import [\w.]+|from [\w.]+ import )/m;
const STATEMENT = /^(def \w+\(|[\w.]+\(|[\w.]+ = )/m;
const SUBMISSION = /(?<!sample_)submission\.csv/;

export type Reading =
  { kind: "script"; plan: string; code: string } | { kind: "failed"; reason: "no-code" | "bad-edit"; detail: string };

/** Finds the script in a complete reply: written out in full, or as edits to `parentCode`. */
export function readReply(text: string, parentCode?: string): Reading {
  const { edits, malformed, rest } = takeEdits(text.split(/\r?\n/));
  const { prose, blocks } = splitFences(rest);
  const pieces = blocks.filter(isPython).map((block) => block.text);
  const script = (code: string, plan = prose): Reading => ({
    kind: "script",
    plan: clip(plan.trim(), PLAN_CHARACTERS),
    code: `${code.trimEnd()}\n`,
  });

  // Where a reply shows several versions, the last is the one that it means.
  const whole = pieces.findLast(standsAlone);
  if (edits.length > 0 || malformed) {
    const badEdit = (detail: string): Reading =>
      whole ? script(whole) : { kind: "failed", reason: "bad-edit", detail };
    if (parentCode === undefined) return badEdit("There is no script to edit yet.");
    if (malformed) return badEdit("An edit needs one each of <<<<<<< SEARCH, ======= and >>>>>>> REPLACE.");
    const edited = applyEdits(parentCode, edits);
    return edited.ok ? script(edited.code) : badEdit(edited.detail);
  }
  if (pieces.length > 0) return script(whole ?? pieces.join("\n\n"));

  const start = prose.search(IMPORT);
  if (start >= 0 && SUBMISSION.test(prose.slice(start))) return script(prose.slice(start), prose.slice(0, start));
  return { kind: "failed", reason: "no-code", detail: "The reply holds no Python code." };
}

/** Reads a reply that rewrites `block`, a part of `parentCode`. Edits or a whole script are taken for what they are. */
export function readBlock(text: string, parentCode: string, block: string): Reading {
  const reading = readReply(text, parentCode);
  if (reading.kind === "failed" || takeEdits(text.split(/\r?\n/)).edits.length > 0) return reading;
  if (standsAlone(reading.code) && !standsAlone(block)) return reading;
  const edited = replaceBlock(parentCode, block, reading.code);
  return edited.ok ? { ...reading, code: edited.code } : { kind: "failed", reason: "bad-edit", detail: edited.detail };
}

function isPython({ tag, text }: Block): boolean {
  if (tag !== "") return PYTHON_TAG.test(tag) && text.trim() !== "";
  return IMPORT.test(text) || STATEMENT.test(text);
}

/** A whole script, as opposed to one step of a script that is given in several blocks. */
function standsAlone(code: string): boolean {
  return IMPORT.test(code) && code.includes("train.csv") && SUBMISSION.test(code);
}
