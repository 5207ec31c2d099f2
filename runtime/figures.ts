/** A score as people and models are shown it: five significant digits at most. */
export function figure(value: number): string {
  return String(Number(value.toPrecision(5)));
}
