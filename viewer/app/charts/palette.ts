/** The colours of styles/tokens.css, by reference, so that a figure follows the theme without being drawn again. */
export const COLOURS = {
  ink: "var(--ink)",
  muted: "var(--muted)",
  neutral: "var(--neutral)",
  line: "var(--strong-line)",
  surface: "var(--surface)",
  accent: "var(--accent)",
  amber: "var(--amber)",
  bad: "var(--bad)",
};

const stepsOf = (name: string) => Array.from({ length: 7 }, (_, step) => `var(--${name}-${step})`);

/** From worst to best. */
export const RAMP = stepsOf("ramp");
/** From losing, through even, to winning. */
export const BALANCE = stepsOf("balance");

/** The step for a share from 0 to 1. */
export function shade(steps: string[], share: number): string {
  return steps[Math.min(steps.length - 1, Math.floor(share * steps.length))] ?? COLOURS.neutral;
}

/** The colour for text on that step of the ramp. */
export function inkOnRamp(share: number): string {
  return RAMP.indexOf(shade(RAMP, share)) < 4 ? COLOURS.ink : COLOURS.surface;
}
