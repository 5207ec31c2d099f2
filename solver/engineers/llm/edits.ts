import { clip } from "../../../runtime/excerpt.ts";

export interface Edit {
  search: string[];
  replace: string[];
}

type Edited = { ok: true; code: string } | { ok: false; detail: string };

const OPENING = /^\s*<{3,}\s*SEARCH\s*>?\s*$/i;
const DIVIDER = /^\s*={3,}\s*$/;
const CLOSING = /^\s*>{3,}\s*(REPLACE)?\s*$/i;
/** Elsewhere a line that starts with `--- ` may be a removed comment in SQL. */
const FIRST_HEADERS = /^\s*(?:(?:---|\+\+\+|diff --git|index) .*\n)+/;
const HUNK_START = /^(?:diff --git .*\n(?:index .*\n)?)?(?:--- .*\n\+\+\+ .*\n)?@@.*\n/m;

/** Takes the SEARCH/REPLACE blocks out of a reply. `malformed` is true if one lacks a marker or has one too many. */
export function takeEdits(lines: readonly string[]): { edits: Edit[]; malformed: boolean; rest: string[] } {
  const edits: Edit[] = [];
  const rest: string[] = [];
  let malformed = false;
  let block: string[] | undefined;
  for (const line of lines) {
    if (OPENING.test(line)) {
      malformed ||= block !== undefined;
      block = [];
    } else if (block && CLOSING.test(line)) {
      const divider = block.findIndex((text) => DIVIDER.test(text));
      if (block.filter((text) => DIVIDER.test(text)).length !== 1) malformed = true;
      else edits.push({ search: block.slice(0, divider), replace: block.slice(divider + 1) });
      block = undefined;
    } else {
      (block ?? rest).push(line);
    }
  }
  return { edits, malformed: malformed || block !== undefined, rest };
}

/** The hunks of a unified diff. Their line numbers are ignored, since models rarely get them right. */
export function diffEdits(diff: string): Edit[] {
  const hunks = diff.replace(FIRST_HEADERS, "").split(HUNK_START);
  return hunks
    .filter((hunk) => /^[+-]/m.test(hunk))
    .map((hunk) => {
      const lines = hunk.trimEnd().split("\n");
      const without = (sign: string) =>
        lines.filter((line) => !line.startsWith(sign)).map((line) => line.replace(/^[-+ ]/, ""));
      return { search: without("+"), replace: without("-") };
    });
}

/** Applies all the edits, in order, or none. Each must match exactly one place. */
export function applyEdits(original: string, edits: readonly Edit[]): Edited {
  let code = original;
  for (const edit of edits) {
    const edited = applyEdit(code, edit);
    if (!edited.ok) return edited;
    code = edited.code;
  }
  return code === original ? { ok: false, detail: "The edits leave the script unchanged." } : { ok: true, code };
}

/** Puts new code in the place of `block`, at the block's depth, whatever depth the new code was written at. */
export function replaceBlock(original: string, block: string, replacement: string): Edited {
  const search = block.split("\n");
  const lines = replacement.trimEnd().split("\n");
  const at = original.indexOf(block.trim());
  const lineStart = original.lastIndexOf("\n", at) + 1;
  const depth = indentOf(at < 0 ? (search.find(hasText) ?? "") : original.slice(lineStart));
  const written = indentOf(lines.find(hasText) ?? "");
  const replace = lines.map((line) =>
    hasText(line) && line.startsWith(written) ? depth + line.slice(written.length) : line,
  );
  return applyEdits(original, [{ search, replace }]);
}

/** From strict to loose. The first that matches anywhere decides, so a near-miss never competes with an exact match. */
const MATCHERS = [wholeLines((line) => line.trimEnd()), wholeLines((line) => line.replace(/\s/g, "")), partOfLine];

/** The places that an edit fits, each as a way to make it there. */
type Matches = (() => string)[];

function applyEdit(code: string, edit: Edit): Edited {
  const first = edit.search.find(hasText);
  if (first === undefined) return { ok: false, detail: "A SEARCH text is empty." };
  const named = `The SEARCH text that starts with ${JSON.stringify(clip(first.trim(), 80))}`;
  for (const matcher of MATCHERS) {
    const [match, ...others] = matcher(code, edit);
    if (others.length > 0) return { ok: false, detail: `${named} matches ${others.length + 1} places.` };
    if (match) return { ok: true, code: match() };
  }
  return { ok: false, detail: `${named} is not in the script.` };
}

/** Blank lines are ignored on both sides. */
function wholeLines(normalise: (line: string) => string) {
  return (code: string, edit: Edit): Matches => {
    const lines = code.split("\n");
    const filled = lines.flatMap((line, at) => (hasText(line) ? [{ line, at, key: normalise(line) }] : []));
    const search = edit.search.filter(hasText);
    const keys = search.map(normalise);
    return filled.flatMap(({ at }, start) => {
      if (!keys.every((key, offset) => filled[start + offset]?.key === key)) return [];
      const found = filled.slice(start, start + keys.length);
      const end = Math.max(...found.map((row) => row.at)) + 1;
      const replace = reindent(
        edit.replace,
        search,
        found.map((row) => row.line),
      );
      return [() => lines.toSpliced(at, end - at, ...replace).join("\n")];
    });
  };
}

/** Never inside a word: `x = 1` is not part of `max = 10`. */
function partOfLine(code: string, edit: Edit): Matches {
  const search = edit.search.join("\n").trim();
  const splitsWord = (at: number) => at > 0 && /^[\p{L}\p{N}_]{2}$/u.test(code.slice(at - 1, at + 1));
  const starts: number[] = [];
  for (let at = code.indexOf(search); at >= 0; at = code.indexOf(search, at + 1)) starts.push(at);
  return starts
    .filter((at) => !splitsWord(at) && !splitsWord(at + search.length))
    .map((at) => () => code.slice(0, at) + edit.replace.join("\n").trim() + code.slice(at + search.length));
}

/** A model that misjudges the indentation of its SEARCH text misjudges that of its replacement in the same way. */
function reindent(replace: string[], search: string[], found: string[]): string[] {
  const written = search.map(indentOf);
  const real = found.map(indentOf);
  const first = indentOf(replace.find(hasText) ?? "");
  if (first === real[0] && first !== written[0]) return replace;
  return replace.map((line) => {
    const nearest = written.filter((indent) => line.startsWith(indent)).sort((a, b) => b.length - a.length)[0];
    if (nearest === undefined || !hasText(line)) return line;
    return `${real[written.indexOf(nearest)]}${line.slice(nearest.length)}`;
  });
}

function indentOf(line: string): string {
  return line.slice(0, line.length - line.trimStart().length);
}

function hasText(line: string): boolean {
  return line.trim() !== "";
}
