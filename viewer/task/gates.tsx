import type { Findings, GateReport, ShownFinding, TaskDocument } from "../../api/view/documents.ts";
import { Badge } from "../parts/badge.tsx";
import { Card } from "../parts/page.tsx";
import { Empty, LeftOut } from "../parts/states.tsx";
import { Sentence, Sentences } from "../parts/text.tsx";

const QUESTIONS: Record<string, string> = {
  structure: "Do the tables agree on columns, ids and classes?",
  description: "Is what it says true of the files?",
  provenance: "Do the hashes match, and is custom code there?",
  references: "Does every row have its files and joins?",
  size: "Is the test set large enough to rank on?",
  metric: "Does it pay for good predictions and nothing else?",
  leaks: "Can a contestant score without learning?",
  split: "Are rows, groups or times on both sides?",
  rebuild: "Does the recipe still give this task?",
  review: "Is each column known at prediction time?",
  worth: "Can it be learned, and do the answers belong to the rows?",
};

export function Gates({ task: { gates, findings, withheld } }: { task: TaskDocument }) {
  return (
    <Card title="Gates">
      {withheld.includes("evidence") && <LeftOut what="The gates' sentences, which can quote data, are" />}
      {gates.length === 0 && !hasAny(findings) && <Empty title="No gate has reported" />}
      <ol className="gates">
        {gates.map((gate) => (
          <Gate key={gate.name} gate={gate} />
        ))}
      </ol>
      {hasAny(findings) && (
        <>
          {gates.length > 0 && <h3>Recorded without a gate's name</h3>}
          <FindingLists findings={findings} />
        </>
      )}
    </Card>
  );
}

function Gate({ gate }: { gate: GateReport }) {
  return (
    <li>
      <div className="gate">
        <h3>{gate.name}</h3>
        <span className="muted">{QUESTIONS[gate.name]}</span>
        <Badge state={gate.status} />
      </div>
      {hasAny(gate) && <FindingLists findings={gate} />}
    </li>
  );
}

function hasAny({ defects, warnings, evidence, notChecked }: Findings): boolean {
  return [defects, warnings, evidence, notChecked].some(({ length }) => length > 0);
}

function FindingLists({ findings }: { findings: Findings }) {
  return (
    <div className="findings">
      <FindingList kind="defect" findings={findings.defects} />
      <FindingList kind="warning" findings={findings.warnings} />
      <Sentences sentences={[...findings.evidence, ...findings.notChecked.map((reason) => `Not checked: ${reason}`)]} />
    </div>
  );
}

export function FindingList({ kind, findings }: { kind: "defect" | "warning"; findings: ShownFinding[] }) {
  return findings.map(({ code, message, fix }, place) => (
    <div key={place} className={`finding ${kind}`}>
      <strong>
        {kind}: {code}
      </strong>
      {message && (
        <p>
          <Sentence text={message} />
        </p>
      )}
      {fix && (
        <p className="muted">
          <Sentence text={fix} />
        </p>
      )}
    </div>
  ));
}
