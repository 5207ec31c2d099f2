export interface Rate {
  hits: number;
  rows: number;
}

/** The chance of `least` or more successes. */
function binomialTail(least: number, trials: number, chance: number): number {
  if (least <= 0 || chance >= 1) return 1;
  let logTerm = trials * Math.log(chance);
  let tail = 0;
  for (let successes = trials; successes >= least; successes--) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((successes / (trials - successes + 1)) * ((1 - chance) / chance));
  }
  return chance > 0 ? Math.min(tail, 1) : 0;
}

/** The chance that `observed` gets so many of all the hits, if both have one rate. */
export function chanceOfExcess(observed: Rate, control: Rate): number {
  return binomialTail(observed.hits, observed.hits + control.hits, observed.rows / (observed.rows + control.rows));
}
