import pLimit from "p-limit";
import type { Device } from "../gpu/share.ts";
import { allowedCores, claimCores } from "./cores.ts";

/** The cores and GPU given to one running script. */
export interface Allocation {
  cores: number[];
  device?: Device;
}

/** Hands each of at most `workers` scripts its own cores and device, or the least used where there are too few. */
export function openAllocator(workers: number, devices: Device[], cores = allowedCores()) {
  const coresEach = Math.max(1, Math.floor(cores.length / workers));
  const taken = new Set<Allocation>();
  const oneAtATime = pLimit(1);

  function leastUsed<Part>(parts: Part[], uses: (allocation: Allocation, part: Part) => boolean): Part[] {
    const users = parts.map((part) => [...taken].filter((allocation) => uses(allocation, part)).length);
    const fewest = Math.min(...users);
    return parts.filter((_, index) => users[index] === fewest);
  }

  async function take(): Promise<Allocation & Disposable> {
    const [device] = leastUsed(devices, (allocation, each) => allocation.device === each);
    const candidates = leastUsed(cores, (allocation, core) => allocation.cores.includes(core));
    const claim = await claimCores(candidates, coresEach);
    const allocation = {
      cores: claim.cores,
      device,
      [Symbol.dispose]() {
        taken.delete(allocation);
        claim.release();
      },
    };
    taken.add(allocation);
    return allocation;
  }

  return { take: () => oneAtATime(take) };
}
