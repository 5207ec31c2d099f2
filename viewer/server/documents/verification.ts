import { join } from "node:path/posix";
import { z } from "zod";
import { findingSchema } from "../../../task/finding.ts";
import { TASK_FILES } from "../../../task/schema.ts";
import type { GateReport, TaskDocument } from "../../documents.ts";
import type { FolderReader } from "../folder-reader.ts";

/** The gates of the releases that stored no list of them. */
const FIRST_GATES = [
  ...["structure", "description", "provenance", "references", "size", "metric"],
  ...["leaks", "split", "rebuild", "review", "worth"],
];
/** These do all of their work or none, so anything left unchecked means that they did not run. */
const WHOLE_GATES = ["rebuild", "review"];

const findings = z.array(findingSchema);
const found = { defects: findings, warnings: findings, evidence: z.array(z.string()) };
const gateSchema = z.object({ ...found, name: z.string(), passed: z.boolean(), notChecked: z.array(z.string()) });

const verificationSchema = z.object({
  ...found,
  verdict: z.string(),
  notChecked: z.array(z.object({ gate: z.string(), reason: z.string() })),
  gates: z.array(gateSchema).optional(),
  ladder: z.array(z.object({ name: z.string(), validation: z.number(), test: z.number().nullable() })).default([]),
  noise: z.number().nullish(),
  provedBy: z.string().optional(),
});
type Verification = z.infer<typeof verificationSchema>;
type Gate = z.infer<typeof gateSchema>;

type Verified = Pick<TaskDocument, "ladder" | "noise" | "provedBy" | "gates" | "findings">;

export const NOT_VERIFIED: Verified = {
  ...{ ladder: [], noise: null, provedBy: null, gates: [] },
  findings: { defects: [], warnings: [], evidence: [], notChecked: [] },
};

/** What the gates found, each finding under its gate where that is known. */
export function readVerification(reader: FolderReader, task: string): Verified {
  const stored = reader.json(join(task, TASK_FILES.verification), verificationSchema);
  if (!stored) return NOT_VERIFIED;
  const gates = stored.gates ?? impliedGates(stored);
  const placed = new Set(
    gates.flatMap(({ defects, warnings, evidence }) => [...evidence, ...[...defects, ...warnings].map(messageIn)]),
  );
  return {
    ladder: stored.ladder,
    noise: stored.noise ?? null,
    provedBy: stored.provedBy ?? null,
    gates: gates.map(reportOf),
    findings: {
      defects: stored.defects.filter(({ message }) => !placed.has(message)),
      warnings: stored.warnings.filter(({ message }) => !placed.has(message)),
      evidence: stored.evidence.filter((sentence) => !placed.has(sentence)),
      notChecked: gates.length > 0 ? [] : stored.notChecked.map(({ gate, reason }) => `${gate}: ${reason}`),
    },
  };
}

const messageIn = ({ message }: { message: string }) => message;

/** With no defect, every gate passed. With one, an early file does not say whose it is. */
function impliedGates({ defects, notChecked }: Verification): Gate[] {
  if (defects.length > 0) return [];
  return FIRST_GATES.map((name) => ({
    ...{ name, passed: true, defects: [], warnings: [], evidence: [] },
    notChecked: notChecked.filter(({ gate }) => gate === name).map(({ reason }) => reason),
  }));
}

function reportOf({ passed, ...gate }: Gate): GateReport {
  if (gate.defects.length > 0) return { ...gate, status: "failed" };
  const ran = passed && !(WHOLE_GATES.includes(gate.name) && gate.notChecked.length > 0);
  return { ...gate, status: ran ? "passed" : "skipped" };
}
