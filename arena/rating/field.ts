import { inputError } from "../../runtime/errors.ts";
import { sum } from "../../task/metrics/columns.ts";
import { type Battles, battlesOf, centred, fitStrengths } from "./bradley-terry.ts";
import { hasPlainFit } from "./connection.ts";
import { namesIn, type Round, tallyWins } from "./rounds.ts";

/** Each refit costs the cube of this. */
const MAX_CONTESTANTS = 500;

export interface Dataset {
  rounds: Round[];
  /** What each contestant won here. */
  points: number[];
  /** The strengths that all the other datasets give. */
  strengthsWithout: number[];
}

/** The contestants who met someone, fitted. Arrays are in the order of `names`, and strengths are in log odds around 0. */
export interface Field extends Battles {
  names: string[];
  indexes: ReadonlyMap<string, number>;
  strengths: number[];
  /** Those that hold a battle. */
  rounds: Round[];
  /** Empty if the results do not say which battles share a dataset. */
  datasets: Dataset[];
  datasetCounts: number[];
}

/** Names and datasets are sorted, so that the order of the results cannot change even the rounding. */
export function fitField(allRounds: readonly Round[]): Field {
  const rounds = allRounds.filter(({ entrants }) => entrants.length > 1);
  const names = [...namesIn(rounds)].sort();
  if (names.length > MAX_CONTESTANTS) {
    const message = `The results name ${names.length} contestants, and at most ${MAX_CONTESTANTS} can be rated.`;
    throw inputError("too-many-contestants", message, "Check that the contestants' column holds their names.");
  }
  const indexes = new Map(names.map((name, index) => [name, index]));
  const { wins, padded } = battlesOf(tallyWins(rounds, indexes));
  const fitted = fitStrengths({ wins, padded });

  const byDataset = Map.groupBy(rounds, ({ dataset }) => dataset);
  const groups = byDataset.has(null) ? [] : [...byDataset.keys()].sort().map((name) => byDataset.get(name) ?? []);
  const datasets = groups.map((own): Dataset => {
    const won = tallyWins(own, indexes);
    const rest = wins.plus(won, -1);
    const strengthsWithout = centred(fitStrengths({ wins: rest, padded: padded || !hasPlainFit(rest) }, fitted));
    return { rounds: own, points: names.map((_, index) => sum(won.row(index))), strengthsWithout };
  });
  const present = groups.map(namesIn);
  const datasetCounts = names.map((name) => present.filter((entrants) => entrants.has(name)).length);
  return { names, indexes, wins, padded, strengths: centred(fitted), rounds, datasets, datasetCounts };
}
