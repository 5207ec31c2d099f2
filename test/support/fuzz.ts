/** Settings for a seeded property. HELDOUT_FUZZ_FACTOR=100 tries a hundred times as many cases. */
export function fuzz(cases: number) {
  return { seed: 7, numRuns: cases * Number(process.env.HELDOUT_FUZZ_FACTOR ?? 1) };
}
