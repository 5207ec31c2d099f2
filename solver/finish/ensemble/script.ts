import { readFile } from "node:fs/promises";
import type { Blend } from "./index.ts";

/** Readable as it stands, yet nothing in it can end the string. */
function pythonText(text: string): string {
  const escaped = text
    .replaceAll("\\", "\\\\")
    .replace(/'(?=''|'?$)/g, "\\'")
    .replace(/[^\P{Cc}\n\t]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
  return `'''\\\n${escaped}'''`;
}

/** One file that runs every member's script and blends what they write, as `Ensembler.predictTest` does. */
export async function blendScript({ members, rule }: Blend): Promise<string> {
  const template = await readFile(new URL("./blend.py", import.meta.url), "utf8");
  const entries = members.map(
    ({ node, weight, probabilities }) =>
      `    # Node ${node.index}\n    Member(${weight}, ${probabilities ? "True" : "False"}, ${pythonText(node.code)}),\n`,
  );
  return template
    .replace(/^(RULE: .*) = \{\}$/m, (_, name) => `${name} = ${JSON.stringify(rule)}`)
    .replace(/^(MEMBERS: .*) = \[\]$/m, (_, name) => `${name} = [\n${entries.join("")}]`);
}
