"""What the probes found. `../findings.ts` turns each code and its claim into a finding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .facts import Fact


@dataclass
class Report:
    defects: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[dict[str, Any]] = field(default_factory=list)
    not_checked: list[Fact] = field(default_factory=list)
    evidence: list[Fact] = field(default_factory=list)
    withheld: set[str] = field(default_factory=set)
    """Columns already named in a defect. Later probes leave them out, so that one pass names every leak once."""

    def reject(self, code: str, claim: Fact, columns: Sequence[str] = (), file: str | None = None) -> None:
        self.defects.append({"code": code, "claim": claim, "columns": columns, "file": file})

    def withhold(self, code: str, claim: Fact, columns: list[str]) -> None:
        self.withheld.update(columns)
        self.reject(code, claim, columns)

    def warn(self, code: str, claim: Fact, columns: Sequence[str] = ()) -> None:
        self.warnings.append({"code": code, "claim": claim, "columns": columns, "file": None})

    def has_rejected(self, file: str) -> bool:
        return any(defect["file"] == file for defect in self.defects)

    def to_json(self) -> dict[str, Any]:
        return {
            "defects": self.defects,
            "warnings": self.warnings,
            "notChecked": self.not_checked,
            "evidence": self.evidence,
        }
