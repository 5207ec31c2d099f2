export type VerifierEvent =
  | { type: "gate-started"; path: string; gate: string }
  | { type: "gate-finished"; path: string; gate: string; defects: number; warnings: number; seconds: number };
