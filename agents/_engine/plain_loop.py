"""The episode loop through `env.step`, wrappers and all. It serves any Gymnasium env."""

from collections.abc import Callable, Iterator

from maze_gym.streams import below, python_stream

from ..settings import Settings
from ..step import Step
from .engine import Engine
from .tally import Tally, count_episode, slot_of


def play_episode(
    engine: Engine[Settings], seed: int, act: Callable[[int], int], tally: Tally
) -> Iterator[Step]:
    """A seed's next episode. It is counted as its last step is yielded.

    Where the env's states are not known, a "state" is the observation as a flat array.
    """
    task, settings = engine.task, engine.settings
    env, first_action, episode = task.env, task.spaces.first_action, int(engine.episodes[seed])
    engine.arrays["episode_in_play"][seed] = 0  # The compiled loop's cannot be taken up here.
    # Seeding each episode lets many learners share the env without affecting one another.
    reset_seed = below(2**31, python_stream(engine.arrays["env_stream"][seed]))
    state = task.state_now(env.reset(seed=reset_seed)[0])
    total, discounted, discount = 0.0, 0.0, 1.0
    for length in range(1, settings.max_steps + 1):
        action = int(act(state))
        observation, pay, terminated, truncated, info = env.step(action + first_action)
        reward, next_state = float(pay), task.state_now(observation)
        total, discounted = total + reward, discounted + discount * reward
        discount *= settings.gamma
        success = bool(info.get("is_success", terminated and reward >= task.goal_reward))
        ends = bool(terminated), bool(truncated) or length == settings.max_steps
        step = Step(state, action, reward, next_state, *ends, success, episode, length, total)
        if any(ends):
            sums = tally.sums[seed, slot_of(episode, tally.window)]
            count_episode(sums, total, discounted, length, success)
            engine.episodes[seed] += 1
            engine.steps[seed] += length
            yield step
            return
        yield step
        state = next_state
