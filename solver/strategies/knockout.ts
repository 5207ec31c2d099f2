import { allEnded } from "../../runtime/abort.ts";
import type { Random } from "../../runtime/random.ts";

/** The winner of a match, or undefined if it is undecided. */
type Judge<T> = (first: T, second: T) => Promise<T | undefined>;

interface Standing<T> {
  entrant: T;
  /** Those that it won against, in order. */
  beaten: T[];
}

/**
 * Pairs neighbours, round by round, and gives the last entrant standing. Only a decided match puts anyone out, so if a
 * whole round passes without one, the survivor with the most wins is taken.
 */
export async function knockout<T>(
  entrants: readonly T[],
  judge: Judge<T>,
  random: Random,
): Promise<Standing<T> | undefined> {
  const standings = entrants.map((entrant): Standing<T> => ({ entrant, beaten: [] }));

  async function play(first: Standing<T>, second: Standing<T>): Promise<Standing<T> | undefined> {
    const decided = await judge(first.entrant, second.entrant);
    if (decided === undefined) return undefined;
    return decided === first.entrant ? first : second;
  }

  async function playRound(field: Standing<T>[]): Promise<Standing<T>[]> {
    const pairs = field.flatMap((first, at) => (at % 2 === 0 ? [{ first, second: field[at + 1] }] : []));
    const winners = await allEnded(pairs.map(async ({ first, second }) => (second ? play(first, second) : first)));
    const advanced: Standing<T>[] = [];
    const undecided: Standing<T>[] = [];
    pairs.forEach(({ first, second }, at) => {
      const winner = winners[at];
      if (winner) advanced.push(winner);
      if (winner && second) winner.beaten.push((winner === first ? second : first).entrant);
      else if (second) undecided.push(first, second);
    });
    if (advanced.length === 0) advanced.push(...undecided.splice(0, 1));

    // Each of the undecided meets one who has advanced, and goes out only by losing. The opponent stays either way.
    const playoffs = undecided.map((first) => ({
      first,
      second: advanced[Math.floor(random() * advanced.length)] as Standing<T>,
    }));
    const results = await allEnded(playoffs.map(({ first, second }) => play(first, second)));
    playoffs.forEach(({ first, second }, at) => {
      results[at]?.beaten.push((results[at] === first ? second : first).entrant);
      if (results[at] !== second) advanced.push(first);
    });
    return advanced;
  }

  let field = standings;
  for (let before = Infinity; field.length > 1 && field.length < before; field = await playRound(field)) {
    before = field.length;
  }
  return field.toSorted((a, b) => b.beaten.length - a.beaten.length)[0];
}
