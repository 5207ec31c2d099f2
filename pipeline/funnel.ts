import type { Finding } from "../task/finding.ts";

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

interface Ended {
  id: string | null;
  repairs: readonly unknown[];
}

export function funnelOf(datasets: number, verified: Ended[], rejected: (Ended & { defects: Finding[] })[]): Funnel {
  const proposals = [...verified, ...rejected].filter(({ id }) => id !== null);
  const byReason = Map.groupBy(rejected, ({ defects }) => defects[0]?.code ?? "unknown");
  return {
    datasets,
    proposed: proposals.length,
    repaired: proposals.filter(({ repairs }) => repairs.length > 0).length,
    rejected: proposals.length - verified.length,
    verified: verified.length,
    reasons: Object.fromEntries([...byReason].map(([code, all]) => [code, all.length])),
  };
}
