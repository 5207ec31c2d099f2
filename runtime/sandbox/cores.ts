import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer, type Server } from "node:net";

/** The cores that this process may run on, or none where a script cannot be held to any. */
export function allowedCores(): number[] {
  if (process.platform !== "linux") return [];
  const list = /^Cpus_allowed_list:\s*(\S+)/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1];
  const cores = (list?.split(",") ?? []).flatMap((range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
  // Containers cannot see each other's claims, so they must not all begin at the same core.
  const start = randomInt(cores.length || 1);
  return [...cores.slice(start), ...cores.slice(0, start)];
}

/**
 * Claims `count` of the candidate cores, preferring those on which the fewest scripts run, counting the scripts of
 * every heldout command on this machine. A claim is a name in Linux's abstract socket namespace: only one process can
 * hold it, and it is freed even if that process is killed.
 */
export async function claimCores(candidates: number[], count: number): Promise<{ cores: number[]; release(): void }> {
  const claims = new Map<number, Server>();
  for (let rivals = 0; claims.size < Math.min(count, candidates.length); rivals++) {
    for (const core of candidates) {
      if (claims.size === count || claims.has(core)) continue;
      const claim = await claimName(`\0heldout-core-${core}-${rivals}`);
      if (claim) claims.set(core, claim);
    }
  }
  return {
    cores: [...claims.keys()],
    release() {
      for (const claim of claims.values()) claim.close();
    },
  };
}

/** Undefined if the name is taken. Where no name can be had at all, the core is used without one. */
function claimName(path: string): Promise<Server | undefined> {
  const server = createServer((connection) => connection.destroy()).unref();
  return new Promise((resolve) => {
    server.on("error", (error: NodeJS.ErrnoException) => resolve(error.code === "EADDRINUSE" ? undefined : server));
    server.listen({ path, exclusive: true }, () => resolve(server));
  });
}
