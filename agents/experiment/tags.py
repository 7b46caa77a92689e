"""What TensorBoard says about each curve, and which curves it shows first."""

from .._engine.curves import BAND, BANDED, FOLLOWED, band_tags

# Curves that are repeated under a second tag. Capitals sort first, so these are the cards on the
# first screen and the five results that HParams ticks.
OVERVIEW = {
    "exact/regret": "Overview/1 regret",
    "episode/length": "Overview/2 episode length",
    "exact/solved": "Overview/3 solved",
    "exact/greedy_regret": "Overview/4 greedy regret",
    "episode/discounted_return": "Overview/5 discounted return",
}

# Of a run on a set of mazes: the scores that its folders `train` and `test` both have.
GENERALISATION = {"shortest": "Generalisation/1 shortest", "regret": "Generalisation/2 regret"}

_OF_SETS = {
    "shortest": "The share of {} that the greedy policy walks by a shortest path. Higher is "
    "better, and 1 is all of them.",
    "regret": "The exact regret of the policy as it acts, as a mean over {}. Lower is better, and "
    "0 is optimal.",
}
_WHICH_MAZES = f" Before the last point, only the first {FOLLOWED} mazes count."

_NO_VERDICT = "Neither way is good in itself:"

_MEANINGS = {
    "exact/regret": "The optimal value of the start less the exact value of the policy as it "
    "acts, exploration included. Lower is better, and 0 is optimal.",
    "exact/relative_regret": "The regret over the size of the optimal value, for long paths where "
    "both are tiny. Lower is better, and 0 is optimal.",
    "exact/greedy_regret": "The regret of the greedy policy, which does not explore and breaks "
    "ties at random. Lower is better, and 0 is optimal.",
    "exact/solved": "The share of seeds whose greedy policy is optimal from every start. Higher "
    "is better, and 1 is all of them.",
    "episode/length": "The steps in an episode. Lower is better where the task is to reach a "
    "goal, and higher where it is to stay alive.",
    "episode/return": "The sum of an episode's rewards. Higher is better, but where only the goal "
    "pays, a slow walk earns as much as a quick one.",
    "episode/discounted_return": "The sum of γ^t times each reward of an episode, which is what "
    "the agents try to raise. Higher is better.",
    "episode/success": "The share of episodes that reached a goal. Higher is better.",
    "agent/epsilon": f"The chance ε of a random action. {_NO_VERDICT} it follows a schedule.",
    "agent/td_error": "The mean distance between a Q-value and its target. Lower is more "
    "settled, but it is also low before any reward has been found.",
    "agent/updates": "How many updates of a Q-value planning has made so far. Lower is better, "
    "for the same regret.",
    "agent/entropy": f"How random the policy is at a step. {_NO_VERDICT} it falls as the policy "
    "commits, to good actions or to bad ones.",
    "agent/loss": f"The policy loss of an update. {_NO_VERDICT} only its gradient has a meaning, "
    "so judge learning by the regret.",
    "agent/value_loss": "The critic's squared error in an update. Lower is a better fit to the "
    "policy's returns, however poor the policy is.",
    "agent/gradient_norm": f"The length of an update's gradient. {_NO_VERDICT} it falls whenever "
    "learning stops, and spikes are a sign of instability.",
    "agent/gradient_cosine": "The cosine between a batch's gradient and the exact one. Higher is "
    "better, and 1 is the exact direction.",
    "agent/gradient_variance": "The total variance of a batch's gradient. Lower is better.",
}
for _name, _meaning in _OF_SETS.items():
    for _tag, _mazes in [
        (f"exact/train_{_name}", "the training mazes"),
        (f"exact/test_{_name}", "the test mazes"),
        (GENERALISATION[_name], "the training mazes (the line `train`) or unseen ones (`test`)"),
    ]:
        _MEANINGS[_tag] = _meaning.format(_mazes) + _WHICH_MAZES
_OWN_SIGNAL = "A signal of this agent's own. Its code says what it is and which way is good."

_AXES = "The x axis is episodes, and the line is the mean over the run's seeds."
_BAND = (
    f"The Custom Scalars tab adds a band from the {BAND[0]}th to the {BAND[1]}th percentile of "
    "the seeds."
)


def description(tag: str) -> str:
    """It is the same in every run, or TensorBoard would list each run's. Empty if unknown."""
    for original, repeat in OVERVIEW.items():
        if tag == repeat:
            return f"{description(original)}\n\nThis repeats `{original}`."
    for middle in BANDED:
        if percentile := dict(zip(band_tags(middle), BAND, strict=True)).get(tag):
            return (
                f"{_MEANINGS[middle]}\n\nThe x axis is episodes, and the line is the "
                f"{percentile}th percentile of the run's seeds: an edge of the band that the "
                f"Custom Scalars tab draws round `{middle}`."
            )
    meaning = _MEANINGS.get(tag, _OWN_SIGNAL if tag.startswith("agent/") else "")
    return meaning and f"{meaning}\n\n{_AXES} {_BAND if tag in BANDED else 'It has no band.'}"


def with_repeats(tags: tuple[str, ...]) -> dict[str, str]:
    """Every tag to write when these are logged, with the one whose value it takes."""
    sources = {tag: tag for tag in tags}
    for tag in tags:
        # One seed is its own band. TensorBoard reports an error for a line that has none.
        repeats = band_tags(tag) if tag in BANDED else []
        for repeat in [*repeats, OVERVIEW.get(tag, tag)]:
            sources.setdefault(repeat, tag)
    return sources
