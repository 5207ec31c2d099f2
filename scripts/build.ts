// Node will not strip types inside node_modules, so an installed package runs from dist/. A checkout runs the source.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, globSync, rmSync } from "node:fs";
import { join } from "node:path";

rmSync("dist", { recursive: true, force: true });
execFileSync("tsc", ["--project", "tsconfig.build.json"], { stdio: [0, 2, 2] });
for (const file of globSync("{pipeline,verifier,solver,task,intake,runtime}/**/*.{py,txt,md}"))
  cpSync(file, join("dist", file));
chmodSync("dist/cli/bin.js", 0o755);
