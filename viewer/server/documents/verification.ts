import { readVerification } from "../../../task/verification.ts";
import type { TaskDocument } from "../../documents.ts";
import type { FolderReader } from "../folder/reader.ts";

type Verified = Pick<TaskDocument, "ladder" | "noise" | "provedBy" | "gates" | "findings">;

export const NOT_VERIFIED: Verified = {
  ladder: [],
  noise: null,
  provedBy: null,
  gates: [],
  findings: { defects: [], warnings: [], evidence: [], notChecked: [] },
};

/** What the gates found. `findings` has the Designer's warnings, which belong to no gate. */
export function verificationFields(reader: FolderReader, task: string): Verified {
  const stored = readVerification(reader, task);
  if (!stored) return NOT_VERIFIED;
  return {
    ladder: stored.ladder,
    noise: stored.noise ?? null,
    provedBy: stored.provedBy ?? null,
    gates: stored.gates.map(({ passed, ...gate }) => gate),
    findings: { ...NOT_VERIFIED.findings, warnings: stored.designWarnings },
  };
}
