import type { IntakeOptions } from "./types.ts";

/** Picks the intake's options out of a command's. */
export function intakeOptions(options: IntakeOptions): IntakeOptions {
  const { delimiter, decimal, dateOrder, encoding, header, skipRows, missing, decode } = options;
  return { delimiter, decimal, dateOrder, encoding, header, skipRows, missing, decode };
}
