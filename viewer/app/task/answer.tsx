import type { TaskDocument } from "../../documents.ts";
import { counted, score } from "../parts/format.ts";
import { Sentence } from "../parts/text.tsx";

/** Why the task has its verdict, in a sentence or two. */
export function TaskAnswer({ task }: { task: TaskDocument }) {
  switch (task.verdict) {
    case "verified":
      return <WhyAccepted task={task} />;
    case "rejected":
      return <WhyRejected task={task} />;
    case "pending":
      return "This proposal is still being designed, built or checked.";
    case "unverified":
      return <Sentence text="No verification is stored with this task. `heldout verify --write` adds one." />;
    case "unread":
      return "Reading this task's verdict…";
    case "unreadable":
      return "This task's files could not be read.";
  }
}

function WhyAccepted({ task }: { task: TaskDocument }) {
  const { ladder, noise, gates, findings, repairs, provedBy } = task;
  const [blind] = ladder;
  const prover = ladder.find(({ name }) => name === provedBy);
  const warnings = [findings, ...gates].flatMap((part) => part.warnings).length;
  const skipped = gates.filter(({ status }) => status === "skipped").length;
  const reservations = [
    warnings && counted(warnings, "warning"),
    skipped && `${counted(skipped, "gate")} skipped`,
  ].filter(Boolean);
  return (
    <>
      <strong>Accepted: no gate found a defect</strong>
      {repairs.length > 0 && ` after ${counted(repairs.length, "repair")}`}
      {reservations.length > 0 && `, with ${reservations.join(" and ")}`}.{" "}
      {typeof blind?.test === "number" && typeof prover?.test === "number" && (
        <>
          On the test set, {prover.name} scores <strong>{score(prover.test)}</strong> where a guess that ignores the
          features scores <strong>{score(blind.test)}</strong>
          {noise ? `: a gap of ${Math.abs((prover.test - blind.test) / noise).toFixed(1)} times the noise.` : "."}
        </>
      )}
    </>
  );
}

function WhyRejected({ task }: { task: TaskDocument }) {
  const [first, ...others] = [task.findings, ...task.gates].flatMap(({ defects }) => defects);
  const reason = first?.code ?? task.reason;
  return (
    <>
      <strong>Rejected{reason && ` for ${reason}`}</strong>
      {others.length > 0 && ` and ${counted(others.length, "other defect")}`}
      {task.repairs.length > 0 && `, after ${counted(task.repairs.length, "repair")}`}.{" "}
      <Sentence text={first?.message ?? ""} />
    </>
  );
}
