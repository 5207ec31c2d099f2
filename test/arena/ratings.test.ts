import { describe, expect, test } from "vitest";
import { rateResults } from "../../arena/ratings.ts";
import type { Anchor, RatingReport } from "../../arena/report.ts";
import type { Round } from "../../arena/rounds.ts";
import { type Random, seededRandom, shuffled } from "../../runtime/random.ts";

/** "ab" is a round that a wins and b loses. Each is a dataset of its own. */
function roundsOf(orders: string): Round[] {
  return orders.split(" ").map((order, index) => ({
    dataset: `d${index}`,
    task: `t${index}`,
    entrants: [...order].map((contestant, place) => ({ contestant, merit: -place })),
  }));
}

function rate(rounds: Round[], anchor?: Anchor): RatingReport {
  const names = rounds.flatMap(({ entrants }) => entrants.map(({ contestant }) => [contestant, {}] as const));
  return rateResults({ rounds, contestants: new Map(names) }, anchor);
}

const column = (report: RatingReport, field: "elo" | "low" | "flags") =>
  Object.fromEntries(report.ratings.map((rating) => [rating.contestant, rating[field]]));
const eloOf = (odds: number) => 400 * Math.log10(odds);

/** Gumbel noise on each run makes every pair's odds follow Bradley-Terry. A dataset's three tasks share much of it. */
function simulate(elos: number[], datasets: number, random: Random): Round[] {
  const noise = () => -Math.log(-Math.log(random()));
  return Array.from({ length: datasets }, (_, dataset) => {
    const shared = elos.map(noise);
    return [0, 1, 2].map((task) => ({
      dataset: `d${dataset}`,
      task: `d${dataset}-${task}`,
      entrants: elos.map((elo, index) => ({
        contestant: String(index),
        merit: (elo * Math.LN10) / 400 + (random() < 0.7 ? (shared[index] as number) : noise()),
      })),
    }));
  }).flat();
}

describe("the fit", () => {
  test("gives the exact odds along a chain, around a mean of 1000", () => {
    const report = rate(roundsOf("ab ab ab ba bc bc cb"));
    const b = 1000 + (eloOf(2) - eloOf(3)) / 3;
    const near = (elo: number) => expect.closeTo(elo, 3);
    expect(column(report, "elo")).toEqual({ a: near(b + eloOf(3)), b: near(b), c: near(b - eloOf(2)) });
    expect(report).toMatchObject({ plainFit: true, warnings: [], battles: 7, tasks: 7, datasets: 7 });
    expect(report.winMatrix[0]).toEqual([null, 0.75, null]);
  });

  test("pins a contestant, and then gives intervals of the gap to it", () => {
    const report = rate(roundsOf("ab ab ab ba ba ab"), { contestant: "b", elo: 0 });
    const { elo, low, high } = report.differences[0] ?? {};
    expect(report.ratings).toMatchObject([
      { elo, low, high },
      { elo: 0, low: 0, high: 0 },
    ]);
    expect(elo).toBeCloseTo(eloOf(2), 3);
    expect(() => rate(roundsOf("ab"), { contestant: "z" })).toThrow('"z" has no rating');
  });

  test.each([
    ["a plain fit", simulate([100, 0, 0, -100], 8, seededRandom(1))],
    ["an unbeaten contestant", roundsOf("0123 0213 0132 0321 0123")],
  ])("does not depend on order or names, for %s", (_name, rounds) => {
    const random = seededRandom(2);
    const reordered = shuffled(rounds, random).map((round) => ({
      ...round,
      entrants: shuffled(round.entrants, random),
    }));
    expect(rate(reordered)).toEqual(rate(rounds));
    const renamed = rounds.map((round) => ({
      ...round,
      entrants: round.entrants.map(({ contestant, merit }) => ({ contestant: String(9 - Number(contestant)), merit })),
    }));
    const numbers = (report: RatingReport) => report.ratings.map(({ elo, low, high }) => [elo, low, high]).sort();
    expect(numbers(rate(renamed))).toEqual(numbers(rate(rounds)));
  });

  test("is finite, ordered and flagged when a long field always finishes in the same order", () => {
    const order = "abcdefghijklmnopqrstuvwxyz";
    const report = rate(roundsOf(new Array(200).fill(order).join(" ")));
    expect(report.ratings.map(({ contestant }) => contestant).join("")).toBe(order);
    expect(report.ratings.flatMap(({ elo, low, high }) => [elo, low, high]).every(Number.isFinite)).toBe(true);
    expect(column(report, "flags")).toMatchObject({ a: ["never-loses"], b: [], z: ["never-wins"] });
  });

  test("warns of an unbeaten group whose members all lose sometimes", () => {
    const report = rate(roundsOf("abcd badc"));
    expect(report).toMatchObject({ plainFit: false, warnings: [expect.stringContaining("(a, b) (c, d)")] });
  });

  test("flags results that do not connect, and leaves a loner unrated", () => {
    const report = rate(roundsOf("ab ab ba cd dc e"));
    expect(column(report, "flags")).toMatchObject({ a: ["disconnected"], d: ["disconnected"] });
    expect(column(report, "low")).toEqual({ a: null, b: null, c: null, d: null });
    expect(report).toMatchObject({ unrated: ["e"], intervalReason: expect.stringContaining("do not connect") });
    expect(report.ratings.map(({ rank }) => rank)).toEqual([1, 2, 2, 4]);
  });
});

describe("intervals", () => {
  test("match the jackknife worked by hand", () => {
    // Without one of a's 4 wins the odds are 3:2, and without one of its 2 losses they are 4:1.
    const error = Math.sqrt(((5 * 4 * 2) / 36) * (eloOf(4) - eloOf(1.5)) ** 2);
    const [difference] = rate(roundsOf("ab ab ab ab ba ba")).differences;
    expect(difference?.high).toBeCloseTo(eloOf(2) + 2.570582 * error, 2);
  });

  test("do not narrow when a dataset's tasks are repeated", () => {
    const rounds = roundsOf("ab ab ab ab ba ba");
    expect(column(rate([...rounds, ...rounds, ...rounds]), "low")).toEqual(column(rate(rounds), "low"));
  });

  test("need five datasets, of each contestant", () => {
    const four = rate(roundsOf("ab ba ab ab"));
    expect(four.intervalReason).toContain("these come from 4");
    expect(four.ratings[0]).toMatchObject({ low: null, high: null, bestRank: null });
    const latecomer = rate(roundsOf("ab ba ab ab acb"));
    expect(column(latecomer, "low")).toEqual({ a: expect.any(Number), b: expect.any(Number), c: null });
    expect(latecomer.intervalReason).toContain("No interval for c");
  });

  test("five straight wins leave the ranks open, and twenty do not", () => {
    const winner = (wins: number) => rate(roundsOf(new Array(wins).fill("ab").join(" "))).ratings[0];
    expect(winner(5)).toMatchObject({ bestRank: 1, worstRank: 2 });
    expect(winner(20)).toMatchObject({ bestRank: 1, worstRank: 1 });
  });

  test("hold the truth about 95% of the time", () => {
    const elos = [180, 90, 30, 0, -100, -200];
    const random = seededRandom("coverage");
    const ratings = Array.from({ length: 300 }, () => rate(simulate(elos, 8, random)).ratings).flat();
    const held = ratings.filter(({ contestant, low, high }) => {
      const truth = 1000 + (elos[Number(contestant)] as number);
      return (low as number) <= truth && truth <= (high as number);
    });
    expect(held.length / ratings.length).toBeGreaterThan(0.92);
    expect(held.length / ratings.length).toBeLessThan(0.98);
  });
});
