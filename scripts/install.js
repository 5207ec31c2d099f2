// Installs the locked npm packages unless they are already there. It runs on whatever Node the user has.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const packagesOf = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {});
const installed = packagesOf("node_modules/.package-lock.json");
const complete = Object.entries(packagesOf("package-lock.json")).every(
  ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
);

if (!complete) {
  console.error("Installing npm packages. This happens once and takes about a minute.");
  // npm warns of each package that wants a newer Node than the user's, but they all run on the one that it is installing.
  const flags = ["--include=dev", "--no-audit", "--no-fund", "--no-engine-strict", "--loglevel=error"];
  // Standard output belongs to the command that follows, which may print JSON.
  process.exitCode = spawnSync("npm", ["ci", ...flags], { stdio: [0, 2, 2] }).status ?? 1;
}
