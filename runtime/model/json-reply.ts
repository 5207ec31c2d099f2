import { jsonrepair } from "jsonrepair";
import { z } from "zod";
import { splitReasoning } from "./reasoning.ts";

type Parsed<T> = { ok: true; value: T } | { ok: false; detail: string };

/** Bounds the work on a reply that is mostly brackets. */
const MAX_CANDIDATES = 50;

/** An opening bracket followed by what JSON would put there, unlike the brackets of prose or of "[0, 1)". */
const OPENING = /\{\s*(?=["'“}/]|\w+\s*:)|\[\s*(?=["'“{[\]\d-]|true|false)(?![\w\s.,∞-]{1,40}\))/gi;

/** Strings, comments and brackets. A single quote opens a string only where a key or value may start. */
const TOKEN = /"(?:[^"\\]|\\.)*"?|(?<=[{[,:]\s{0,80})'(?:[^'\\]|\\.)*'?|(?<=\s)\/\/[^\n]*|[{}[\]]/gs;

/**
 * Finds the value that a reply gives, whatever prose, fences or Python spellings surround it. Of several that fit the
 * schema the last counts, as models correct themselves.
 */
export function parseStructured<T>(text: string, schema: z.ZodType<T>): Parsed<T> {
  const { spans, unfinished } = bracketedSpans(splitReasoning(text).text);
  // A cut-off reply is not repaired: closing its brackets would pass half an answer, or an earlier draft, as complete.
  if (unfinished) return { ok: false, detail: "The JSON stops before its brackets are closed." };
  let closest = { length: 0, detail: "The reply holds no JSON." };
  for (const span of spans.slice(-MAX_CANDIDATES).reverse()) {
    const parsed = parseSpan(span, schema);
    if (parsed.ok) return parsed;
    if (span.length > closest.length) closest = { length: span.length, detail: parsed.detail };
  }
  return { ok: false, detail: closest.detail };
}

/** The outermost bracketed stretches of a text. */
function bracketedSpans(text: string): { spans: string[]; unfinished: boolean } {
  const spans: string[] = [];
  const opening = new RegExp(OPENING);
  for (let start = opening.exec(text); start; start = opening.exec(text)) {
    const end = closingIndex(text, start.index);
    if (end === undefined) return { spans, unfinished: true };
    spans.push(text.slice(start.index, end));
    opening.lastIndex = end;
  }
  return { spans, unfinished: /[{[]\s*$/.test(text) };
}

function closingIndex(text: string, start: number): number | undefined {
  const token = new RegExp(TOKEN);
  token.lastIndex = start;
  let depth = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === "{" || match[0] === "[") depth++;
    if (match[0] === "}" || match[0] === "]") depth--;
    if (depth === 0) return token.lastIndex;
  }
  return undefined;
}

function parseSpan<T>(span: string, schema: z.ZodType<T>): Parsed<T> {
  let value: unknown;
  try {
    value = parseLoosely(span);
  } catch (error) {
    return { ok: false, detail: `The JSON does not parse: ${String(error)}` };
  }
  const first = validate(value, schema);
  // Models wrap the object that was asked for in a list of one.
  const unwrapped = !first.ok && Array.isArray(value) && value.length === 1 && validate(value[0], schema);
  return unwrapped || first;
}

function parseLoosely(span: string): unknown {
  try {
    return JSON.parse(span);
  } catch {
    return JSON.parse(jsonrepair(span.replace(TOKEN, withStringsEscaped)));
  }
}

/** Repair guesses at the brackets and backslashes inside strings too, which would silently change a query or a script. */
function withStringsEscaped(token: string): string {
  if (!/^["']/.test(token)) return token;
  const escaped = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const inside = token
    .slice(1, -1)
    .replace(/\\(?:u[\da-fA-F]{4}|["'\\/bfnrt])|[^\w ]/g, (found) => (found.length > 1 ? found : escaped(found)));
  return `${token[0]}${inside}${token.at(-1)}`;
}

/** Strict schemas make a model write null for a field that it leaves out, so a null that is refused is taken as absent. */
function validate<T>(value: unknown, schema: z.ZodType<T>): Parsed<T> {
  for (;;) {
    const result = schema.safeParse(value);
    if (result.success) return { ok: true, value: result.data };
    const dropped = issuePaths(result.error.issues).filter((path) => dropNull(value, path));
    if (dropped.length === 0) return { ok: false, detail: z.prettifyError(result.error) };
  }
}

function issuePaths(issues: z.core.$ZodIssue[]): PropertyKey[][] {
  return issues.flatMap((issue) => {
    const within = issue.code === "invalid_union" ? issuePaths(issue.errors.flat()) : [];
    return [issue.path, ...within.map((path) => [...issue.path, ...path])];
  });
}

function dropNull(value: unknown, [key, ...rest]: PropertyKey[]): boolean {
  if (key === undefined || typeof value !== "object" || value === null) return false;
  const child: unknown = Reflect.get(value, key);
  if (rest.length > 0) return dropNull(child, rest);
  return child === null && !Array.isArray(value) && Reflect.deleteProperty(value, key);
}
