"""From the evidence of an inquiry to its diagnosis."""

from ..wording import counted
from .faults import FAULTS
from .inquiry import CLEAR_RESPONSE, Inquiry
from .probes import HIGHEST_CHECKED_GAMMA
from .readings import response
from .report import Diagnosis
from .runs import CONTROL, SECOND_CONTROL, Run
from .suspects import RIGHT, WRONG
from .values import ValueFit

_MONTE_CARLO = (
    "It behaves as a Monte-Carlo learner: it credits actions with the rewards that came, and never "
    "with a guess at the next state's value. So it cannot see past a time-out, which is no fault. "
    "A learner with λ above 0.97 can look the same; if you meant it to bootstrap, diagnose it "
    "with a lower λ."
)
_PER_EPISODE = (
    "It learns which rewards are positive, but not that more is better than less. That happens "
    "when returns are standardised within each single episode, which discards how good the "
    "episode was; when rewards are replaced by their sign; and when the baseline is the value of "
    "the next state. The probes cannot judge such a learner. Standardise over a batch of "
    "episodes, or turn that step off for the diagnosis."
)


def judge(inquiry: Inquiry) -> Diagnosis:
    if not inquiry.learned or "no-learning" in inquiry.faults_in_actions():
        return _judge_by_controls(inquiry)
    lineup, seen = inquiry.lineup, inquiry.seen()
    best = lineup.likeliest(seen)
    wrong = [name for name in seen if seen[name] == WRONG]
    evidence = {
        bug.fault: [
            _describe(inquiry, name, inquiry.history(name)[-1])
            for name in wrong
            if name != "mirage" and lineup.suspect((bug,)).leanings[name] != RIGHT
        ]
        for bug in best.bugs
        if bug.fault in inquiry.faults_in_actions()
    }
    if (fault := inquiry.fault_in_values()) and isinstance(inquiry.values, ValueFit):
        evidence[fault] = [
            f"In two runs the values that train returned were those that this fault gives. They "
            f"are {inquiry.values.error_with_bug:.2g} from them on average, and "
            f"{inquiry.values.error:.2g} from the true ones."
        ]

    doubts = [probe.name for probe in lineup.telling(seen)]
    doubts += [name for name, way in inquiry.seen(False).items() if way != best.leanings[name]]
    doubts += wrong if best.bugs else []
    notes = _on_values(inquiry) if not evidence else []
    if not evidence and doubts:
        notes.insert(0, _on_doubts(inquiry, list(dict.fromkeys(doubts))))
    elif not best.bootstraps and "mirage" in wrong and "no-bootstrap" not in evidence:
        notes.append(_MONTE_CARLO)

    unchecked = _unchecked(inquiry, list(evidence), settled=not doubts)
    return Diagnosis(
        "fault" if evidence else "inconclusive" if doubts else "clean",
        evidence,
        [fault for fault in FAULTS if fault not in evidence and fault not in unchecked],
        unchecked,
        notes,
        [run.steps for run in inquiry.runs],
    )


def _judge_by_controls(inquiry: Inquiry) -> Diagnosis:
    """The learner has not mastered the easiest probes, so the others say nothing."""
    faults, last = inquiry.faults_in_actions(), inquiry.runs[-1]
    shown = [name for name in (CONTROL, SECOND_CONTROL, "delay") if name in last.readings]
    facts = [_describe(inquiry, name, last) for name in shown]
    if any(last.readings[name].wavers for name in shown):
        facts.append(f"After {counted(last.steps, 'step')}, its choices still swung to and fro.")
    if faults:
        notes = []
    elif inquiry.ignores_size:
        notes = [_PER_EPISODE, f"If it does none of those, it is only slow. {_advice(inquiry)}"]
    else:
        faint = ", though reward seems to move it" * (response(last.controls) > CLEAR_RESPONSE)
        notes = [f"It did not learn the easiest probe{faint}. {facts[0]} {_advice(inquiry)}"]
    reason = _hidden_by(faults) if faults else "it must first learn the easiest probe"
    return Diagnosis(
        "fault" if faults else "inconclusive",
        dict.fromkeys(faults, facts),
        [],
        {fault: reason for fault in FAULTS if fault not in faults},
        notes,
        [run.steps for run in inquiry.runs],
    )


def _unchecked(inquiry: Inquiry, found: list[str], settled: bool) -> dict[str, str]:
    """The faults that were neither found nor ruled out, and why."""
    lineup, seen = inquiry.lineup, inquiry.seen()
    best = lineup.likeliest(seen)
    unchecked = {}
    for bug in lineup.bugs:
        if bug.needs_bootstrapping and not best.bootstraps and (settled or "mirage" in seen):
            unchecked[bug.fault] = "these need a learner that bootstraps"
            continue
        bugs = tuple(other for other in lineup.bugs if other is bug or other in best.bugs)
        with_it = lineup.suspect(bugs, best.bootstraps or bug.needs_bootstrapping)
        if with_it.misfit(seen) <= best.misfit(seen):
            unchecked[bug.fault] = _hidden_by(found) if found else "the probes left it open"
    if not lineup.q_learning:
        unchecked["mean-for-max"] = "it is a fault only in Q-learning; --q-learning checks it"
    if lineup.gamma is None:
        unchecked["wrong-discount"] = "γ is unknown; pass {gamma} to the learner, or state --gamma"
    elif lineup.gamma > HIGHEST_CHECKED_GAMMA:
        unchecked["wrong-discount"] = (
            f"actions cannot tell γ = {lineup.gamma:g} from 1; let diagnose choose γ, or train "
            f"with at most {HIGHEST_CHECKED_GAMMA}"
        )
    return {fault: unchecked[fault] for fault in FAULTS if fault in unchecked.keys() - set(found)}


def _hidden_by(faults: list[str]) -> str:
    return f"{' or '.join(faults)} would hide them; mend that, and diagnose again"


def _describe(inquiry: Inquiry, name: str, run: Run) -> str:
    reading = run.readings[name]
    return (
        f"Where {inquiry.lineup.probes[name].question}, it chose rightly {reading.share:.0%} of "
        f"the time, and {(reading.votes == WRONG).sum()} of {reading.copies} copies of the probe "
        "went wrong."
    )


def _on_doubts(inquiry: Inquiry, doubts: list[str]) -> str:
    tried = [name for name in doubts if name != "mirage" and inquiry.history(name)]
    facts = [_describe(inquiry, name, inquiry.history(name)[-1]) for name in tried[:2]]
    if "mirage" in doubts and inquiry.seen().get("time-out") == WRONG:
        facts.append("It is unclear whether it bootstraps, or learns from Monte-Carlo returns.")
    return (
        " ".join([f"It has not learned enough to settle {counted(len(doubts), 'probe')}.", *facts])
        + f" {_advice(inquiry)}"
    )


def _advice(inquiry: Inquiry) -> str:
    first, last = inquiry.runs[0].steps, inquiry.runs[-1].steps
    how = "raise --steps" if last > 2 * first else "train for longer, or pass it {steps}"
    return (
        f"Its last run took {counted(last, 'step')}; {how}. If it learns slowly, raise its "
        "learning rate; if it settles on actions at random, lower that or explore more."
    )


def _on_values(inquiry: Inquiry) -> list[str]:
    if isinstance(inquiry.values, ValueFit):
        return [
            f"Its values point to no fault. They are {inquiry.values.error:.2f} from the true ones "
            "on average, where rewards run from −1 to 1."
        ]
    return [f"Its values were not checked: {inquiry.values}."] if inquiry.values else []
