"""The diagnosis, as data and as text."""

import textwrap
from dataclasses import dataclass
from typing import Literal

from .faults import FAULTS

_WIDTH = 88

_NEVER_SEEN = (
    "Bugs that only slow learning, such as a wrong clip, entropy term or schedule, and bugs "
    "that need long episodes, images or continuous actions."
)


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """True only if clean. Printing it gives the whole report."""

    verdict: Literal["clean", "fault", "inconclusive"]
    evidence: dict[str, list[str]]  # For each fault found, by its id.
    checked: list[str]  # The ids of the faults that were ruled out.
    unchecked: dict[str, str]  # The ids of the others, and why.
    notes: list[str]
    steps: list[int]  # In each run.

    @property
    def faults(self) -> list[str]:
        return list(self.evidence)

    def __bool__(self) -> bool:
        return self.verdict == "clean"

    def __repr__(self) -> str:
        return f"Diagnosis(verdict={self.verdict!r}, faults={self.faults})"

    def __str__(self) -> str:
        headline = {
            "clean": "Clean: no fault was found.",
            "fault": f"Fault: {' and '.join(self.faults)}.",
            "inconclusive": "Inconclusive: no fault was proven, and not all were ruled out.",
        }[self.verdict]
        parts = [headline, *map(self._fault, self.faults), *map(_wrapped, self.notes)]
        if self.checked:
            parts.append(_listed("Found right:", [FAULTS[id_].when_right for id_ in self.checked]))
        by_reason: dict[str, list[str]] = {}
        for fault, reason in self.unchecked.items():
            by_reason.setdefault(reason, []).append(fault)
        unseen = [f"{', '.join(faults)}: {reason}." for reason, faults in by_reason.items()]
        parts.append(_listed("Not checked:", [*unseen, _NEVER_SEEN]))
        return "\n\n".join(parts)

    def _fault(self, fault: str) -> str:
        return "\n".join(
            [
                _wrapped(f"{fault}: {FAULTS[fault].does}"),
                _listed("Evidence:", self.evidence[fault]),
                "The usual fix:",
                textwrap.indent(FAULTS[fault].fix, "    "),
            ]
        )


def _wrapped(text: str, first: str = "") -> str:
    rest = " " * len(first)
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def _listed(title: str, items: list[str]) -> str:
    return "\n".join([title, *(_wrapped(item, "  - ") for item in items)])
