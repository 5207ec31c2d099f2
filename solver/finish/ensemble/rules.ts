/** How blended values become a submission's cells. `blend.py` has the same rules, for the standalone script. */
export type Rule =
  | { kind: "mean" }
  /** The values are logarithms of one more than the target. */
  | { kind: "log-mean" }
  /** The class with the greatest probability times its weight. */
  | { kind: "likeliest"; weights: number[] }
  /** The expected place among ordered classes, moved away from the centre. */
  | { kind: "ordinal"; centre: number; stretch: number }
  /** The labels above a threshold, but no fewer than `least` and no more than `most`, likeliest first. */
  | { kind: "labels"; threshold: number; least: number; most: number };

/** A number for each row and column, row after row. Named classes have a column each, for each target. */
export interface Forecast {
  values: Float64Array;
  width: number;
}

interface Weighted {
  forecast: Forecast;
  weight: number;
}

function chosenNames(rule: Exclude<Rule, { kind: "mean" | "log-mean" }>, chances: Float64Array, names: string[]) {
  if (rule.kind === "labels") {
    const above = [...names.keys()].filter((place) => (chances[place] as number) > rule.threshold);
    const pool = above.length >= rule.least ? above : [...names.keys()];
    return pool
      .sort((a, b) => (chances[b] as number) - (chances[a] as number))
      .slice(0, Math.min(rule.most, Math.max(rule.least, above.length)))
      .map((place) => names[place])
      .join(" ");
  }
  if (rule.kind === "ordinal") {
    const expected = chances.reduce((sum, chance, place) => sum + chance * place, 0);
    const place = Math.floor(rule.centre + rule.stretch * (expected - rule.centre) + 0.5);
    return names[Math.max(0, Math.min(names.length - 1, place))] as string;
  }
  const merit = (place: number) => (chances[place] as number) * (rule.weights[place] as number);
  let best = 0;
  for (let place = 1; place < names.length; place++) if (merit(place) > merit(best)) best = place;
  return names[best] as string;
}

export function decide(rule: Rule, { values, width }: Forecast, names: string[]): string[][] {
  return Array.from({ length: values.length / width }, (_, row) => {
    const own = values.subarray(row * width, (row + 1) * width);
    if (rule.kind === "mean") return Array.from(own, String);
    if (rule.kind === "log-mean") return Array.from(own, (value) => String(Math.expm1(value)));
    return Array.from({ length: width / names.length }, (_, target) =>
      chosenNames(rule, own.subarray(target * names.length, (target + 1) * names.length), names),
    );
  });
}

export function weightedSum(parts: readonly Weighted[]): Forecast {
  const { values, width } = (parts[0] as Weighted).forecast;
  const sum = new Float64Array(values.length);
  for (const { forecast, weight } of parts) {
    for (let cell = 0; cell < sum.length; cell++) {
      sum[cell] = (sum[cell] as number) + weight * (forecast.values[cell] as number);
    }
  }
  return { values: sum, width };
}
