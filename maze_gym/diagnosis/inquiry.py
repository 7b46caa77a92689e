"""Run the learner on all the probes, then again and for longer on those that leave a doubt."""

import logging

from ..errors import checked_integer, checked_number
from ..wording import counted
from .probes import LOWEST_GAMMA, Probe
from .readings import response
from .runs import CONTROL, SECOND_CONTROL, Learner, Run, Runner
from .suspects import EITHER, RIGHT, WRONG, Leanings, lineup_for
from .values import ValueFit

_LENGTHS = (1, 2, 4, 8)  # Of each run, in units of the first.
# Failing to learn something is a fault only after so many runs, the last of so many steps.
_PATIENT_RUNS, _PATIENT_STEPS = 3, 20_000
_FAINT_RESPONSE, CLEAR_RESPONSE = 1.0, 2.5  # The first is enough for one more run.
_VOTES_TO_ACCUSE = 5  # More copies of a probe for the wrong path than for the right, in all runs.


class Inquiry:
    """Runs the learner when it is made. What it holds afterwards is the evidence."""

    def __init__(
        self, learner: Learner, gamma: float | None, steps: int, discrete: bool, q_learning: bool
    ) -> None:
        if gamma is not None:
            gamma = checked_number("gamma", gamma, LOWEST_GAMMA, 1)
        steps = checked_integer("steps", steps, 1)
        self.lineup = lineup_for(gamma, bool(q_learning))
        self.runs: list[Run] = []
        self._runner = Runner(learner, self.lineup, bool(discrete))

        probes = first = [probe for probe in self.lineup.probes.values() if not probe.follow_up]
        for length in _LENGTHS:
            self._run(probes, self._copies(probes), length * steps)
            if not (probes := self._in_doubt()):
                break
        self.values = self.runs[0].values
        if isinstance(self.values, ValueFit) and self.values.bug and not self.faults_in_actions():
            self._run(first, 2, 4 * steps)
            self.values = self.runs[-1].values

    def history(self, name: str) -> list[Run]:
        """The runs that had this probe, and in which the learner learned something."""
        return [run for run in self.runs if name in run.readings and run.learned]

    def seen(self, confirmed: bool = True) -> Leanings:
        """The last word on each probe that has one."""
        seen = {}
        for name in self.lineup.probes:
            runs = self.history(name)
            leaning = runs[-1].leaning(name) if runs else EITHER
            doubtful = -sum(run.readings[name].votes.sum() for run in runs) < _VOTES_TO_ACCUSE
            if leaning == RIGHT or (leaning == WRONG and not (confirmed and doubtful)):
                seen[name] = leaning
        return seen

    @property
    def learned(self) -> bool:
        return any(run.learned for run in self.runs)

    @property
    def ignores_size(self) -> bool:
        """Whether it learns that 1 beats −1, but not that more is better than less."""
        easiest, *others = self.runs[-1].controls
        return not self.learned and any(
            other.leaning == RIGHT and easiest.share < other.share - 0.15 for other in others
        )

    def faults_in_actions(self) -> list[str]:
        last = self.runs[-1]
        patient = len(self.runs) >= _PATIENT_RUNS and last.steps >= _PATIENT_STEPS
        if not self.learned and [c.leaning for c in last.controls] == [WRONG, WRONG]:
            return ["wrong-sign"]
        bugs = self.lineup.proven(self.seen())
        faults = [bug.fault for bug in bugs if patient or not bug.resembles_slowness]
        return ["no-learning"] if patient and self._ignores_reward(faults) else faults

    def _ignores_reward(self, faults: list[str]) -> bool:
        # A loss that broadcasts keeps a trace of each step's own reward, drowned in noise.
        if "no-bootstrap" in faults:
            return any(run.readings["delay"].wavers for run in self.history("delay")[-1:])
        controls = self.runs[-1].controls
        if not faults and not self.ignores_size and all(reading.wavers for reading in controls):
            return True
        enough = CLEAR_RESPONSE if len(self.runs) >= len(_LENGTHS) else _FAINT_RESPONSE
        undecided = all(reading.leaning == EITHER for reading in controls)
        return not self.learned and undecided and response(controls) < enough

    def fault_in_values(self) -> str | None:
        """A fault that the values of two runs both point to."""
        fits = [self.runs[0].values, self.values]
        first, last = (fit.bug if isinstance(fit, ValueFit) else None for fit in fits)
        return first.fault if first and first is last and fits[0] is not fits[1] else None

    def _in_doubt(self) -> list[Probe]:
        """The probes for the next run, or none if there is no need of one."""
        faults, patient = self.faults_in_actions(), len(self.runs) >= _PATIENT_RUNS
        if faults == ["wrong-sign"] or (patient and (faults or self.ignores_size)):
            return []
        seen, confirmed = self.seen(confirmed=False), self.seen()
        best = self.lineup.likeliest(seen)
        slow = any(bug.resembles_slowness for bug in best.bugs) or best.misfit(seen)
        names = {probe.name for probe in self.lineup.telling(seen)}
        names |= {n for n in seen if n not in confirmed or (slow and seen[n] == WRONG)}
        if "cheap" in names:
            names.add("reach")
        if not self.learned:
            names = {SECOND_CONTROL}
        probes = self.lineup.probes.values()
        return [probe for probe in probes if names and probe.name in {CONTROL, *names}]

    def _copies(self, probes: list[Probe]) -> int:
        """More copies make a vote surer, but leave fewer steps for learning each."""
        if len(probes) > 8 and WRONG not in self.seen(confirmed=False).values():
            return 2
        return 2 * min(max(12 // len(probes), 2), 6)

    def _run(self, probes: list[Probe], copies: int, steps: int) -> None:
        logging.getLogger("maze_gym").info(
            "Run %d, on %s...", len(self.runs) + 1, counted(len(probes), "probe")
        )
        self.runs.append(self._runner.run(probes, copies, steps, seed=len(self.runs)))
