#!/usr/bin/env node
// Plain JavaScript with nothing imported first, so that an old Node gets a message rather than a crash.
const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 22 || (major === 22 && minor < 16)) {
  process.stderr.write(
    `heldout needs Node 22.16 or newer, and this is ${process.version}.\n` +
      "In a checkout, `npm run -s heldout -- <command>` brings its own Node.\n",
  );
  process.exit(1);
}

const args = process.argv.slice(2);
const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
// The package comes with its help and version written out, since loading the parser takes longer than starting Node.
const printed = new URL("./printed.json", import.meta.url);
const ready = existsSync(printed) && new Map(JSON.parse(readFileSync(printed, "utf8"))).get(args.join(" "));

// A reader such as `head` may close the pipe early.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

if (ready) {
  process.stdout.write(ready);
} else {
  process.getBuiltinModule("node:module").enableCompileCache();
  // Node warns on each use of its own SQLite, which says nothing to heldout's user.
  const [printWarning] = process.listeners("warning");
  process.removeAllListeners("warning").on("warning", (warning) => {
    if (warning.name !== "ExperimentalWarning") printWarning?.(warning);
  });
  const { main } = await import("./main.ts");
  process.exitCode = await main(args);
}
