// What a process and all its descendants have used, as Linux reports it.
import { readdirSync, readFileSync } from "node:fs";
import { sum } from "../../runtime/statistics.ts";

const TICKS_PER_SECOND = 100;

/** Empty for a process that has just ended. */
function read(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

const megabytes = (text: string, field: string) =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(text)?.[1] ?? 0) / 1024;

/** CPU time includes descendants that have ended. Memory that forks share is counted once. */
export function meterTree(root: number): { cpuSeconds: number; memoryMb: number; rootPeakMb: number } {
  const processes = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => {
      const fields = read(pid, "stat")
        .replace(/^.*\) /s, "")
        .split(" ");
      return { pid, parent: fields[1], ticks: sum(fields.slice(11, 15).map(Number)) };
    });
  const tree = processes.filter(({ pid }) => pid === String(root));
  for (const { pid } of tree) tree.push(...processes.filter(({ parent }) => parent === pid));
  return {
    cpuSeconds: sum(tree.map(({ ticks }) => ticks)) / TICKS_PER_SECOND,
    memoryMb: sum(tree.map(({ pid }) => megabytes(read(pid, "smaps_rollup"), "Pss"))),
    rootPeakMb: megabytes(read(String(root), "status"), "VmHWM"),
  };
}
