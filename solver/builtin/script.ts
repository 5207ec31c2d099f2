import { readFile } from "node:fs/promises";
import type { TaskBrief } from "../engineer.ts";
import { type Settings, settingsSchema } from "./settings.ts";

export type ScriptBrief = Pick<TaskBrief, "scoring" | "modality" | "media" | "sideTables">;

const IMPORT = /^(?:import|from) .*\n/gm;
const SETTINGS_LINE = /^SETTINGS = json\.loads\((.*)\)$/m;
const MEDIA_PARTS = { image: "images", audio: "audio" };

/** Joins modules from `parts/` into one file, since a solution must run without heldout. */
async function assemble(names: string[]): Promise<string> {
  const parts = await Promise.all(
    names.map((name) => readFile(new URL(`./parts/${name}.py`, import.meta.url), "utf8")),
  );
  const imports = new Set(
    parts.flatMap((part) => part.match(IMPORT) ?? []).filter((line) => !line.startsWith("from .")),
  );
  const bodies = parts.map((part) =>
    part
      .replace(IMPORT, "")
      .replace(/^"""(.*)"""\n+/, "# ---- $1\n\n")
      .trim(),
  );
  return `${[[...imports].sort().join("").trim(), ...bodies].join("\n\n\n")}\n`;
}

export function constantScript(): Promise<string> {
  return assemble(["data", "answers", "constant"]);
}

export async function learnedScript(settings: Settings, brief: ScriptBrief): Promise<string> {
  const media = new Set(brief.media.map(({ kind }) => MEDIA_PARTS[kind]));
  const sideTables = brief.sideTables.length > 0 ? ["side_tables"] : [];
  const code = await assemble(["data", "features", ...sideTables, ...media, "linear", "models", "answers", "learned"]);
  return code.replace(SETTINGS_LINE, () => `SETTINGS = json.loads('${JSON.stringify(settings)}')`);
}

/** The settings of a script that `learnedScript` wrote. */
export function settingsOf(code: string): Settings | undefined {
  const quoted = SETTINGS_LINE.exec(code)?.[1];
  return quoted === undefined ? undefined : settingsSchema.parse(JSON.parse(quoted.slice(1, -1)));
}
