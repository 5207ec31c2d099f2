import pLimit from "p-limit";
import type { Device } from "../gpu/share.ts";
import { allowedCores, claimCores } from "./cores.ts";

/** The hardware of one running script. */
export interface Seat {
  cores: number[];
  device?: Device;
}

/** Hands each of at most `workers` scripts its own cores and device, or the least used where there are too few. */
export function openSeats(workers: number, devices: Device[], cores = allowedCores()) {
  const coresEach = Math.max(1, Math.floor(cores.length / workers));
  const taken = new Set<Seat>();
  const oneAtATime = pLimit(1);

  function leastUsed<Part>(parts: Part[], uses: (seat: Seat, part: Part) => boolean): Part[] {
    const users = parts.map((part) => [...taken].filter((seat) => uses(seat, part)).length);
    const fewest = Math.min(...users);
    return parts.filter((_, index) => users[index] === fewest);
  }

  async function take(): Promise<Seat & Disposable> {
    const [device] = leastUsed(devices, (seat, each) => seat.device === each);
    const candidates = leastUsed(cores, (seat, core) => seat.cores.includes(core));
    const claim = await claimCores(candidates, coresEach);
    const seat = {
      cores: claim.cores,
      device,
      [Symbol.dispose]() {
        taken.delete(seat);
        claim.release();
      },
    };
    taken.add(seat);
    return seat;
  }

  return { take: () => oneAtATime(take) };
}
