import { readdirSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename } from "node:path";
import { isSecret } from "../../arena/secrets.ts";

type Scrub = (text: string) => string;

/** A shorter value is more likely a word than a key. */
const LEAST_KEY_CHARACTERS = 8;
const KEY_SHAPE = String.raw`\b(?:sk-|gsk_|xai-|AIza)[\w-]{20,}|\bhf_[A-Za-z\d]{30,}`;

/** A document as JSON, with each of its texts scrubbed. */
export function scrubbedJson(document: object, ...scrubs: Scrub[]): string {
  return JSON.stringify(document, (_, value) =>
    typeof value === "string" ? scrubs.reduce((text, scrub) => scrub(text), value) : value,
  );
}

/** heldout stores no key, but a dataset, a server's error or a script without a sandbox may have shown one. */
export function keyScrub(environment: NodeJS.ProcessEnv): Scrub {
  const keys = Object.entries(environment).flatMap(([name, value = ""]) =>
    value.length >= LEAST_KEY_CHARACTERS && (isSecret(name, value) || /_(key|token)$/i.test(name)) ? value : [],
  );
  const pattern = new RegExp([...alternatives(keys), KEY_SHAPE].join("|"), "g");
  return (text) => text.replace(pattern, "[key]");
}

/** Cuts this machine's absolute paths down to their last name. Known folders are matched whole, spaces and all. */
export function pathScrub(root: string): Scrub {
  const known = alternatives([root, process.cwd(), homedir(), tmpdir()].filter((path) => path.lastIndexOf("/") > 0));
  const anyTop = String.raw`(?<![\w.})\]-])/(?:${alternatives(readdirSync("/")).join("|")})(?=/)`;
  const path = new RegExp(String.raw`(?:${[...known, anyTop].join("|")})(?![\w-])(?:/[^\s/"'\x60<>|,;:()]+)*`, "g");
  return (text) => (text.includes("/") ? text.replace(path, (found) => `…/${basename(found)}`) : text);
}

/** Patterns that match the texts, longest first. */
function alternatives(texts: string[]): string[] {
  return texts.toSorted((a, b) => b.length - a.length).map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
}
