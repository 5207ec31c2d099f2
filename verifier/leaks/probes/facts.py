"""Facts, which the probes return in place of sentences. `../phrases.ts` has the wording of each kind."""

from typing import Any

Fact = dict[str, Any]


def fact(kind: str, **fields: object) -> Fact:
    """A field is a number, a name, a `secret`, another fact, or a list of these."""
    return {"kind": kind, **fields}


def secret(value: str) -> Fact:
    """Marks a cell's value that is, or may give away, a test answer. The viewer does not show it."""
    return fact("secret", value=value)


def named_column(name: str) -> Fact:
    return fact("column", name=name)


def scope(part: str = "all", where: Fact | None = None) -> Fact:
    """The rows that a claim is about: "all", "test" or "training", and of those perhaps only some."""
    return fact("rows", part=part, where=where)
