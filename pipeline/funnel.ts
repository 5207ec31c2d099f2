// The viewer's app uses this type, and is type-checked for a browser. So this file must not import the pipeline.

/** How many proposals reached each stage. */
export interface Funnel {
  datasets: number;
  proposed: number;
  /** Proposals that went back at least once, whatever their verdict. */
  repaired: number;
  rejected: number;
  verified: number;
  /** Rejected proposals and datasets that gave none, counted by the code of their first defect. */
  reasons: Record<string, number>;
}
