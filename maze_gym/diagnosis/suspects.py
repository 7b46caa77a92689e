"""Every learner that might be in front of us, right or buggy, and the path that each would take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from .bugs import BUGS, Belief, Bug
from .layout import lay_out
from .probes import ASSUMED_GAMMA, Probe, can_check, probes_for

RIGHT, EITHER, WRONG = 1, 0, -1

Leanings = Mapping[str, int]  # One of those three for each probe, by name.

_TIE = 0.02
_MOST_BUGS = 2
# A suspect's cost. A wrong action that it leaves unexplained counts for most.
_UNEXPLAINED, _NOT_BORNE_OUT = 2.0, 1.0
_PER_BUG, _PER_VAGUE_BUG, _MONTE_CARLO = 0.7, 1.05, 0.1
_CLEARLY_WORSE = 0.3


@dataclass(frozen=True, eq=False)
class Suspect:
    bugs: tuple[Bug, ...]
    bootstraps: bool  # If not, it uses Monte-Carlo returns, which is no fault.
    leanings: Leanings

    @property
    def faults(self) -> list[str]:
        return [bug.fault for bug in self.bugs]

    def misfit(self, seen: Leanings) -> float:
        # A suspect is excused from what it cannot predict only once a prediction has come true.
        borne_out = any(leaning == WRONG == self.leanings[name] for name, leaning in seen.items())
        otherwise = EITHER if borne_out else RIGHT
        return sum(
            _UNEXPLAINED if leaning == WRONG else _NOT_BORNE_OUT
            for name, leaning in seen.items()
            if leaning * (self.leanings[name] or otherwise) < 0
        )

    def cost(self, seen: Leanings) -> float:
        bugs = sum(_PER_VAGUE_BUG if bug.scrambles else _PER_BUG for bug in self.bugs)
        return self.misfit(seen) + bugs + _MONTE_CARLO * (not self.bootstraps)


class Lineup:
    """The probes that apply to a learner, and the suspects that they tell apart."""

    def __init__(self, gamma: float | None, q_learning: bool) -> None:
        self.gamma, self.q_learning = gamma, q_learning
        self.probes = {probe.name: probe for probe in probes_for(gamma, q_learning)}
        self._layout = lay_out(list(self.probes.values()), gamma, copies=1)
        truth = Belief.of(self._layout, gamma or ASSUMED_GAMMA, [], bootstraps=True)
        # On the mirage, "right" is the path of a sound learner that bootstraps.
        self._best = truth.q_values()[self._layout.choices[:, 0]].argmax(axis=1)
        self.right_path = dict(zip(self.probes, self._best.tolist(), strict=True))

        skipped = {"wrong-discount": not can_check(gamma), "mean-for-max": not q_learning}
        self.bugs = [bug for bug in BUGS if not skipped.get(bug.fault)]
        self.suspects = [self.suspect(bugs, bootstraps) for bugs, bootstraps in self._kinds()]

    def suspect(self, bugs: tuple[Bug, ...], bootstraps: bool = True) -> Suspect:
        belief = Belief.of(self._layout, self.gamma or ASSUMED_GAMMA, bugs, bootstraps)
        q = belief.q_values()[self._layout.choices[:, 0]]
        gaps = (q[:, 0] - q[:, 1]) * (1 - 2 * self._best)
        scrambled = any(bug.scrambles for bug in bugs)
        leanings = {
            probe.name: EITHER if abs(gap) < _TIE or (scrambled and not probe.basic) else sign
            for probe, gap, sign in zip(
                self.probes.values(), gaps, np.sign(gaps).astype(int).tolist(), strict=True
            )
        }
        return Suspect(bugs, bootstraps, leanings)

    def likeliest(self, seen: Leanings) -> Suspect:
        return min(self.suspects, key=lambda suspect: suspect.cost(seen))

    def rivals(self, seen: Leanings) -> list[Suspect]:
        """Those that fit as well as the likeliest, with at most one bug more."""
        best = self.likeliest(seen)
        return [
            suspect
            for suspect in self.suspects
            if suspect.misfit(seen) <= best.misfit(seen) and len(suspect.bugs) <= len(best.bugs) + 1
        ]

    def proven(self, seen: Leanings) -> list[Bug]:
        """The bugs of the likeliest suspect without which no other comes close."""
        best = self.likeliest(seen)
        close = [s for s in self.suspects if s.cost(seen) < best.cost(seen) + _CLEARLY_WORSE]
        return [bug for bug in best.bugs if all(bug.fault in other.faults for other in close)]

    def telling(self, seen: Leanings) -> list[Probe]:
        """The probes not yet seen on which a rival differs from the likeliest suspect."""
        best = self.likeliest(seen)
        rivals = [rival for rival in self.rivals(seen) if set(rival.faults) != set(best.faults)]
        return [
            probe
            for name, probe in self.probes.items()
            if name not in seen
            and any(rival.leanings[name] * best.leanings[name] < 0 for rival in rivals)
        ]

    def _kinds(self) -> Iterator[tuple[tuple[Bug, ...], bool]]:
        for count in range(_MOST_BUGS + 1):
            for bugs in combinations(self.bugs, count):
                distinct = len({bug.fault for bug in bugs}) == count
                if distinct and not (count > 1 and any(bug.scrambles for bug in bugs)):
                    yield bugs, True
                    if not self.q_learning and not any(bug.needs_bootstrapping for bug in bugs):
                        yield bugs, False


lineup_for = cache(Lineup)
