export type VerifierEvent =
  | { type: "calibration-started" | "calibration-finished"; path: string }
  | { type: "gate-started"; path: string; gate: string }
  | { type: "gate-finished"; path: string; gate: string; defects: number; warnings: number; seconds: number };
