import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "../..");
const CODE = /^```sh\n.*?^```|^( {4}[^\n]*\n)+/gms;
const COMMAND = /^ *(?:[A-Z_]+=.* )?(?:heldout|npm run -s heldout --) (.+)$/gm;
/** A line with `<placeholders>` is a synopsis, and no command. */
const SYNOPSIS = /<\w/;

/** Each page of the manual, with the arguments of its commands as a shell would be given them. */
export function commandsByPage(): [page: string, commands: string[]][] {
  return globSync(["README.md", "docs/**/*.md"], { cwd: ROOT })
    .sort()
    .map((page): [string, string[]] => {
      const code = readFileSync(join(ROOT, page), "utf8").match(CODE)?.join("\n").replaceAll("\\\n", "") ?? "";
      const lines = [...code.matchAll(COMMAND)].map(([, line = ""]) => line);
      return [page, lines.filter((line) => !SYNOPSIS.test(line))];
    })
    .filter(([, commands]) => commands.length > 0);
}
