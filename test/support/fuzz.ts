import * as fc from "fast-check";

/** Settings for a seeded property. HELDOUT_FUZZ_FACTOR=100 tries a hundred times as many cases. */
export function fuzz(cases: number) {
  return { seed: 7, numRuns: cases * Number(process.env.HELDOUT_FUZZ_FACTOR ?? 1) };
}

/** The ways in which a delimited file is saved, as options of csv-stringify. */
export const dialect = fc.record({
  delimiter: fc.constantFrom(",", ";", "\t", "|"),
  record_delimiter: fc.constantFrom("\n", "\r\n", "\r"),
  quoted: fc.boolean(),
  bom: fc.boolean(),
  eof: fc.boolean(),
});
