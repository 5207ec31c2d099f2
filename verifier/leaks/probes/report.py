"""What the probes found, in the shape of a gate's result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

Finding = dict[str, Any]

# One-hot pieces of 77 classes are one fault. Past this many findings with one code, the rest are merged.
MOST_FINDINGS_PER_CODE = 8


@dataclass
class Report:
    defects: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    withheld: set[str] = field(default_factory=set)
    """Columns already named in a defect. Later probes leave them out, so that one pass names every leak once."""

    def reject(self, code: str, message: str, fix: str, repair: Finding | None = None) -> None:
        self.defects.append(finding(code, message, fix) | ({"repair": repair} if repair else {}))

    def withhold(self, code: str, message: str, columns: list[str]) -> None:
        self.withheld.update(columns)
        self.reject(code, message, withhold_fix(columns), {"kind": "withhold", "columns": columns})

    def warn(self, code: str, message: str, fix: str) -> None:
        self.warnings.append(finding(code, message, fix))

    def has_warned(self, code: str) -> bool:
        return any(warning["code"] == code for warning in self.warnings)

    def to_json(self) -> dict[str, Any]:
        return {
            "defects": merged(self.defects),
            "warnings": merged(self.warnings),
            "notChecked": self.not_checked,
            "evidence": self.evidence,
        }


def finding(code: str, message: str, fix: str) -> Finding:
    return {"code": code, "message": f"{message[0].upper()}{message[1:]}.", "fix": fix}


def withhold_fix(columns: list[str]) -> str:
    return f"Remove {listed(f'`{name}`' for name in columns)} from the train and test files."


def listed(names: Iterable[str], most: int = 12) -> str:
    *first, last = names
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) - most + 2} more"
    return f"{', '.join(first)} and {last}" if first else last


def share_of(share: float, rows: str = "row") -> str:
    """Reads "every row" or "97.3% of rows", and never rounds up to 100%."""
    return f"every {rows}" if share >= 1 else f"{min(share, 0.999):.1%} of {rows}s"


def merged(findings: list[Finding]) -> list[Finding]:
    by_code: dict[str, list[Finding]] = {}
    for found in findings:
        by_code.setdefault(found["code"], []).append(found)
    kept = []
    for same in by_code.values():
        rest = same[MOST_FINDINGS_PER_CODE:]
        if rest and all(found.get("repair", {}).get("kind") == "withhold" for found in rest):
            columns = [name for found in rest for name in found["repair"]["columns"]]
            message = f"The same holds for {listed(f'`{name}`' for name in columns)}."
            repair = {"kind": "withhold", "columns": columns}
            rest = [rest[0] | {"message": message, "fix": withhold_fix(columns), "repair": repair}]
        kept += same[:MOST_FINDINGS_PER_CODE] + rest
    return kept
