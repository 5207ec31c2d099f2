import { readFile } from "node:fs/promises";

const IMPORT = /^(?:import|from) .*\n/gm;
const PART_IMPORT = /^from \.(\w+) import/gm;
const DEFINITION = /^(?:@.*\n)*(?:def|class) (\w+)/;
const SETTINGS_LINE = /^SETTINGS = json\.loads\((.*)\)$/m;
const BETWEEN_BLOCKS = "\n\n\n";

/** The named modules of `parts/`, each after those that it imports. */
async function readParts(names: readonly string[], parts = new Map<string, string>()): Promise<string[]> {
  for (const name of names) {
    if (parts.has(name)) continue;
    const part = await readFile(new URL(`./parts/${name}.py`, import.meta.url), "utf8");
    const imported = [...part.matchAll(PART_IMPORT)].map((match) => match[1] as string);
    await readParts(imported, parts);
    parts.set(name, part);
  }
  return [...parts.values()];
}

/** Drops the functions and classes that no other block mentions. */
function withoutUnused(blocks: string[]): string[] {
  const words = blocks.map((block) => new Set(block.match(/\w+/g)));
  const used = blocks.filter((block, at) => {
    const name = DEFINITION.exec(block)?.[1];
    return name === undefined || words.some((held, other) => other !== at && held.has(name));
  });
  return used.length === blocks.length ? used : withoutUnused(used);
}

/** Joins modules from `parts/` into one file, since a solution must run without heldout. They share one namespace. */
export async function assemble(names: readonly string[]): Promise<string> {
  const parts = await readParts(names);
  const imports = new Set(
    parts.flatMap((part) => part.match(IMPORT) ?? []).filter((line) => !line.startsWith("from .")),
  );
  const blocks = parts.flatMap((part) =>
    part
      .replace(IMPORT, "")
      .replace(/^"""(.*)"""\n+/, `# ---- $1${BETWEEN_BLOCKS}`)
      .trim()
      .split(BETWEEN_BLOCKS),
  );
  return `${[[...imports].sort().join("").trim(), ...withoutUnused(blocks)].join(BETWEEN_BLOCKS)}\n`;
}

export function withSettings(code: string, settings: object): string {
  return code.replace(SETTINGS_LINE, () => `SETTINGS = json.loads('${JSON.stringify(settings)}')`);
}

export function settingsIn(code: string): unknown {
  const quoted = SETTINGS_LINE.exec(code)?.[1];
  return quoted === undefined ? undefined : JSON.parse(quoted.slice(1, -1));
}
