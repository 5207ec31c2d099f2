// Node will not strip types inside node_modules, so an installed package runs from dist/. A checkout runs the source.
// npm calls this for `npm pack`, for an install from git, and for `npm ci`, where nothing needs it.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const WITH_ASSETS = ["pipeline", "verifier", "solver", "task", "runtime"];
const NOT_AN_ASSET = /\.ts$|__pycache__/;

const run = (program, ...args) => execFileSync(program, args, { stdio: [0, 2, 2] });

/** What `--version` and each `--help` print, by their arguments. */
async function printed() {
  const program = (await import("../dist/cli/program.js")).programFor();
  const helpOf = (command) => {
    let text = "";
    command.configureOutput({ writeOut: (part) => (text += part), getOutHelpWidth: () => 100 }).outputHelp();
    return text;
  };
  return [
    ["--version", `${program.version()}\n`],
    ["--help", helpOf(program)],
    ...program.commands.map((command) => [`${command.name()} --help`, helpOf(command)]),
  ];
}

if (process.env.npm_command !== "ci") {
  rmSync("dist", { recursive: true, force: true });
  run("tsc", "--project", "tsconfig.build.json");
  // `heldout view` may be building the same app, into another folder.
  run("vite", "build", "viewer/app", "--outDir", "../../dist/viewer/app/dist", "--logLevel", "warn", "--bypass-lock");
  for (const folder of WITH_ASSETS)
    cpSync(folder, join("dist", folder), { recursive: true, filter: (path) => !NOT_AN_ASSET.test(path) });
  writeFileSync("dist/cli/printed.json", JSON.stringify(await printed()));
  chmodSync("dist/cli/bin.js", 0o755);
}
