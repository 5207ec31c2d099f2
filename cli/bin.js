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

process.getBuiltinModule("node:module").enableCompileCache();
// Node warns on each use of its own SQLite, which says nothing to heldout's user.
const [printWarning] = process.listeners("warning");
process.removeAllListeners("warning").on("warning", (warning) => {
  if (warning.name !== "ExperimentalWarning") printWarning?.(warning);
});

const { main } = await import("./main.ts");
process.exitCode = await main(process.argv.slice(2));
