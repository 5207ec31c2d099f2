// How long the viewer takes to open a tree of 5,000 nodes and a list of 10,000 tasks in Chromium, beside an empty page.
// Usage: node bench/viewer.ts [--chromium /usr/bin/chromium] [--nodes 5000] [--tasks 10000] [--runs 5]
// Each run has a new server process, which has read nothing, and a new browser profile. The system's file cache is warm.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { Hono } from "hono";
import { chromium } from "playwright-core";
import { scratchFolder } from "../runtime/files.ts";
import { listen } from "../runtime/http-server.ts";
import { table } from "../runtime/text-table.ts";
import { loadApp } from "../viewer/server/built-app.ts";
import { entryOf } from "../viewer/server/folder/scan.ts";
import { writeFactory, writeSearch } from "./viewer-folders.ts";

const TARGET_SECONDS = 2;
const CLI = join(import.meta.dirname, "../cli/bin.js");
const TICKS_PER_SECOND = 100;

const { values } = parseArgs({
  options: {
    chromium: { type: "string", default: "/usr/bin/chromium" },
    nodes: { type: "string", default: "5000" },
    tasks: { type: "string", default: "10000" },
    runs: { type: "string", default: "5" },
  },
});
const [nodes, tasks, runs] = [Number(values.nodes), Number(values.tasks), Number(values.runs)];

/** Of a process and all below it. Unlike the clock, it says little of what else the machine is doing. */
function cpuSeconds(pid: number | string): number {
  try {
    const ticks = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11, 15) ?? [];
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [],
    );
    const own = ticks.reduce((sum, count) => sum + Number(count), 0) / TICKS_PER_SECOND;
    return children.reduce((sum, child) => sum + cpuSeconds(child), own);
  } catch {
    // It has just ended, and its time is now its parent's.
    return 0;
  }
}

/** From asking for the address until the selector is on screen and a frame has been drawn. */
async function open(url: string, selector: string, server?: number) {
  await using context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  const page = await context.newPage();
  const used = () => ({
    seconds: performance.now() / 1000,
    cpu: cpuSeconds(process.pid),
    server: server ? cpuSeconds(server) : 0,
  });
  // A new page is still starting its processes.
  await page.goto(empty.url);
  const before = used();
  await page.goto(url, { waitUntil: "commit" });
  // Playwright's own waiting polls, which would be counted.
  await page.evaluate(`new Promise((resolve) => {
    const look = () => document.querySelector(${JSON.stringify(selector)}) && requestAnimationFrame(() => setTimeout(resolve));
    new MutationObserver(look).observe(document, { childList: true, subtree: true });
    look();
  })`);
  const after = used();
  return { seconds: after.seconds - before.seconds, cpu: after.cpu - before.cpu, server: after.server - before.server };
}

async function openServed(folder: string, route: string, selector: string) {
  const server = execa(process.execPath, [CLI, "view", folder, "--json"], { reject: false });
  try {
    const { url } = JSON.parse(String(await once(server.stdout, "data")));
    return await open(`${url}/#/${route}`, selector, server.pid);
  } finally {
    server.kill();
    await server;
  }
}

await loadApp();
await using scratch = await scratchFolder();
const [search, factory] = [join(scratch.path, "search"), join(scratch.path, "factory")];
writeSearch(search, nodes);
writeFactory(factory, tasks);

await using browser = await chromium.launch({ executablePath: values.chromium });
await using empty = await listen(new Hono().get("/", (context) => context.html("<!doctype html><p>Empty")));
const cases = {
  "An empty page": () => open(empty.url, "p"),
  [`A tree of ${nodes} nodes`]: () => openServed(search, `search/${entryOf(".", "search").id}`, "[role=tree] path"),
  [`A list of ${tasks} tasks`]: () =>
    openServed(factory, `factory/${entryOf(".", "factory").id}`, 'a[href^="#/task/"]'),
};

const median = (all: number[]) => all.toSorted((a, b) => a - b)[all.length >> 1] ?? Number.NaN;
const rows = [];
for (const [name, measure] of Object.entries(cases)) {
  const results = [];
  for (let run = 0; run < runs; run++) results.push(await measure());
  const seconds = results.map(({ seconds }) => seconds);
  const figures = [
    median(seconds),
    Math.max(...seconds),
    median(results.map(({ cpu }) => cpu)),
    median(results.map(({ server }) => server)),
  ];
  rows.push([name, ...figures.map((figure) => figure.toFixed(2))]);
  if (median(seconds) > TARGET_SECONDS) process.exitCode = 1;
}
console.log(table(["Page", "Median s", "Slowest s", "CPU s", "Server's part"], rows));
