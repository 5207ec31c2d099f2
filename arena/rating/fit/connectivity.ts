import { battlesBetween } from "../results/rounds.ts";
import type { Matrix } from "./matrix.ts";

/** Whether the likelihood has a finite maximum, which needs a chain of wins or ties from everyone to everyone. */
export function hasFiniteFit(wins: Matrix): boolean {
  const beats = (a: number, b: number) => wins.get(a, b) > 0;
  const links = [beats, (a: number, b: number) => beats(b, a)];
  return links.every((linked) => reachable(wins.size, 0, linked).size === wins.size);
}

/** Sets of contestants with no battle between one set and another. */
export function separateGroups(wins: Matrix): number[][] {
  return partition(wins.size, (start) => [...reachable(wins.size, start, (a, b) => battlesBetween(wins, a, b) > 0)]);
}

/** Sets of contestants within which the results fix every gap. Between two sets, all battles went to the earlier. */
export function tiers(wins: Matrix): number[][] {
  const above = (start: number) => reachable(wins.size, start, (a, b) => wins.get(b, a) > 0);
  const below = (start: number) => reachable(wins.size, start, (a, b) => wins.get(a, b) > 0);
  return partition(wins.size, (start) => [...below(start).intersection(above(start))])
    .map((tier) => ({ tier, depth: above(tier[0] ?? 0).size }))
    .sort((a, b) => a.depth - b.depth)
    .map(({ tier }) => tier);
}

function partition(size: number, groupOf: (member: number) => number[]): number[][] {
  const groups: number[][] = [];
  for (let member = 0; member < size; member++) {
    if (!groups.some((group) => group.includes(member))) groups.push(groupOf(member).sort((a, b) => a - b));
  }
  return groups;
}

function reachable(size: number, start: number, linked: (from: number, to: number) => boolean): Set<number> {
  const found = new Set([start]);
  for (const from of found) {
    for (let to = 0; to < size; to++) if (linked(from, to)) found.add(to);
    if (found.size === size) break;
  }
  return found;
}
