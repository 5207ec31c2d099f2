import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Ending } from "./launch.ts";
import { type Contents, callsInLedger, contentsOf, otherProcesses, steadyJson, storedRequests } from "./remains.ts";
import type { Reference, Stage } from "./stage.ts";

/** A call is finished once its reply is stored, or once heldout has had this long to store it. */
const STORING_MS = 2000;
/** A warm interpreter notices that heldout has gone only when it has finished its imports. */
const DYING_MS = 30_000;

export type Check = "ending" | "results" | "paid twice" | "ledger" | "half-written" | "stray process" | "leftover";

export interface Violation {
  check: Check;
  detail: string;
}

export interface CallCounts {
  /** By the provider's count. */
  paid: number;
  /** Calls that were in flight at a strike, and so were made again. */
  paidAgain: number;
  /** Calls whose cost never reached the ledger, so that it holds the most that they could have cost. */
  presumed: number;
}

const countOf = (request: string, requests: string[]) => requests.filter((each) => each === request).length;

/** Follows one run folder from empty to finished, through any number of commands. */
export function openAudit({ out, temporary, provider }: Stage, reference: Reference) {
  const violations: Violation[] = [];
  const report = (check: Check, detail: string) => void violations.push({ check, detail });
  const finished = new Map<string, number>();
  const [firstCharge, firstFailure] = [provider.charges.length, provider.failures.length];
  let chargesSeen = firstCharge;

  function checkCharges(contents: Contents, stoppedAtMs: number): void {
    const charges = provider.charges.slice(chargesSeen);
    chargesSeen += charges.length;
    const stored = storedRequests(contents);
    for (const [request, paid] of Map.groupBy(charges, (charge) => charge.request)) {
      const [needed, before] = [countOf(request, reference.requests), finished.get(request) ?? 0];
      if (needed === 0) report("results", "A request was sent that an undisturbed run never sends.");
      else if (paid.length > needed - before) report("paid twice", `Request ${reference.requests.indexOf(request)}.`);
      const overdue = paid.filter(({ answeredAtMs }) => answeredAtMs < stoppedAtMs - STORING_MS);
      finished.set(request, Math.max(countOf(request, stored), before + overdue.length));
    }
  }

  function checkWholeness(contents: Contents): void {
    for (const [file, expected] of reference.contents) {
      if (contents.get(file)?.startsWith("torn: ")) report("half-written", file);
      const [task = ""] = file.split("/");
      const isVisible = [...contents.keys()].some((other) => other.startsWith(`${task}/`));
      if (reference.contents.has(`${task}/task.json`) && isVisible && contents.get(file) !== expected) {
        report("half-written", file);
      }
    }
  }

  async function checkProcesses(patienceMs = DYING_MS): Promise<void> {
    const deadline = performance.now() + patienceMs;
    while ((await otherProcesses()).length > 0 && performance.now() < deadline) await setTimeout(20);
    for (const { pid, command } of await otherProcesses()) {
      report("stray process", command.replaceAll("\0", " ").slice(-200));
      process.kill(pid, "SIGKILL");
    }
  }

  /** Call this whenever a command has ended, however it did. */
  async function inspect(ending: Ending, patienceMs = DYING_MS): Promise<void> {
    await checkProcesses(patienceMs);
    const contents = await contentsOf(out);
    checkCharges(contents, ending.struck?.atMs ?? ending.endedAtMs);
    checkWholeness(contents);
    if (ending.status === 0) compare("The printed result", steadyJson(ending.stdout), reference.stdout);
  }

  function compare(what: string, found: string, expected: string): void {
    if (found === expected) return;
    const start = Math.max(0, expected.split("").findIndex((character, at) => character !== found[at]) - 60);
    report("results", `${what} has ${found.slice(start, start + 400)} for ${expected.slice(start, start + 120)}`);
  }

  async function checkLeftovers(): Promise<void> {
    for (const file of (await contentsOf(out)).keys()) if (!reference.contents.has(file)) report("leftover", file);
    for (const name of await readdir(temporary)) report("leftover", join(temporary, name));
  }

  /** Call this once the run has been finished. */
  async function close(): Promise<CallCounts> {
    const contents = await contentsOf(out);
    for (const [file, expected] of reference.contents) compare(file, contents.get(file) ?? "(no such file)", expected);

    // An empty reply is still a completion, with a price.
    const empty = countOf("empty reply", provider.failures.slice(firstFailure));
    const [needed, paid] = [reference.requests.length + empty, provider.charges.length - firstCharge + empty];
    const { answered, presumed } = await callsInLedger(out, contents).catch(() => ({ answered: NaN, presumed: NaN }));
    // A call that is presumed to have been paid for may never have left, or have been refused.
    if (!(needed <= answered && answered <= paid && paid <= answered + presumed))
      report("ledger", `${answered} calls and ${presumed} presumed, of ${needed} used and ${paid} paid.`);
    return { paid, paidAgain: paid - needed, presumed };
  }

  return { violations, report, inspect, checkProcesses, checkLeftovers, close };
}

export type Audit = ReturnType<typeof openAudit>;
