import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Top first. A folder imports only from the rows below its own. */
const LAYERS = [
  ["cli", "viewer"],
  ["api"],
  ["pipeline", "arena"],
  ["verifier"],
  ["solver"],
  ["task"],
  ["intake"],
  ["runtime"],
];

/** `view` serves the files that are built from viewer/, and runs none of its code. */
const READ_AS_DATA = ["package.json", "viewer"];

const RELATIVE_PATH = /(?:from|import|new URL)\s*\(?\s*["`](\.\.?\/[^"`]*)/g;

const depthOf = (folder: string) => LAYERS.findIndex((row) => row.includes(folder));

/** Every import under `root` that points upwards, sideways or out of the product. */
export function upwardImports(root: string): string[] {
  return globSync(`{${LAYERS.flat().join(",")}}/**/*.{ts,tsx,js}`, { cwd: root, exclude: ["viewer/dist*"] }).flatMap(
    (file) => {
      const [own = ""] = file.split("/");
      const targets = [...readFileSync(join(root, file), "utf8").matchAll(RELATIVE_PATH)].map(([, path = ""]) =>
        join(dirname(file), path),
      );
      return targets
        .filter((target) => {
          const [folder = ""] = target.split("/");
          return !READ_AS_DATA.includes(target) && folder !== own && depthOf(folder) <= depthOf(own);
        })
        .map((target) => `${file} imports ${target}`);
    },
  );
}

if (import.meta.main) {
  const faults = upwardImports(".");
  console.log(faults.join("\n") || "Every import points downwards.");
  process.exitCode = faults.length > 0 ? 1 : 0;
}
