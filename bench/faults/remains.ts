// What a command has left on the machine: files, stored replies, lines in its ledger, and processes.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { listFiles, sha256 } from "../../runtime/files.ts";
import type { Usage } from "../../runtime/model/types.ts";
import { sum } from "../../runtime/statistics.ts";

/** Files by path, each without the parts that two undisturbed runs differ in. */
export type Contents = Map<string, string>;

const JOURNAL = /(^|\/)(journal|calls)\/.*\.json$/;
const LEDGER = /spending[\w-]*\.jsonl$/;
/** Timings, and the record of retries. What was spent is held against the provider's bill instead. */
const VARYING_FIELD = /seconds$|^(retries|usage|modelCalls)$/i;
/** Pages for people, with those figures among their words. The same results are in JSON beside them. */
const PAGE = /(^|\/)(report\.md|ratings\.(md|txt|csv))$/;

export function steadyJson(text: string): string {
  return JSON.stringify(JSON.parse(text), (field, value) => {
    if (VARYING_FIELD.test(field)) return undefined;
    // A result that is read back has its fields in its schema's order.
    return value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(byName)) : value;
  });
}

const byName = ([a]: [string, unknown], [b]: [string, unknown]) => (a < b ? -1 : 1);

export const requestName = (body: unknown) => sha256(steadyJson(JSON.stringify(body)));

export async function contentsOf(folder: string): Promise<Contents> {
  const contents: Contents = new Map();
  // A lock's file holds nothing, and is made again when it is needed.
  const files = (await listFiles(folder)).filter((file) => !file.endsWith(".locks/run.lock"));
  for (const file of files) contents.set(file, await steadyContent(folder, file));
  return contents;
}

async function steadyContent(folder: string, file: string): Promise<string> {
  if (PAGE.test(file) || !/\.(json|csv|py|md)$/.test(file)) return "";
  const text = await readFile(join(folder, file), "utf8");
  try {
    return file.endsWith(".json") ? steadyJson(text) : text;
  } catch {
    return `torn: ${text}`;
  }
}

/** The request of each reply that has been journalled. */
export function storedRequests(contents: Contents): string[] {
  return [...contents]
    .filter(([file, text]) => JOURNAL.test(file) && !text.startsWith("torn: "))
    .map(([, text]) => requestName(JSON.parse(text).request));
}

export const journalFiles = (contents: Contents) => [...contents.keys()].filter((file) => JOURNAL.test(file));

export const ledgerFile = (contents: Contents) => [...contents.keys()].find((file) => LEDGER.test(file)) ?? "no ledger";

/** The scripted provider always says what a reply used, so an estimate is a call that was presumed to have been paid for. */
export async function callsInLedger(folder: string, contents: Contents) {
  const lines = (await readFile(join(folder, ledgerFile(contents)), "utf8")).split("\n").filter(Boolean);
  const entries: Usage[] = lines.map((line) => JSON.parse(line));
  const callsOf = (estimated: boolean) =>
    sum(entries.map((entry) => (!!entry.estimated === estimated ? entry.calls : 0)));
  return { answered: callsOf(false), presumed: callsOf(true) };
}

/** The benchmark has a process namespace of its own, so all but itself and its parent came from heldout. */
export async function otherProcesses(): Promise<{ pid: number; command: string }[]> {
  const pids = (await readdir("/proc")).map(Number).filter((pid) => pid && pid !== process.pid && pid !== process.ppid);
  const commands = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "")));
  // One that has ended, and only waits to be reaped, has no command.
  return pids.map((pid, at) => ({ pid, command: commands[at] ?? "" })).filter(({ command }) => command !== "");
}
