"""Pictures of what an agent's first seed has learned."""

from PIL import Image

from maze_gym.drawing.picture import draw_picture, draw_policy_grid
from maze_gym.exact.chain import Chain
from maze_gym.exact.evaluation import state_values
from maze_gym.exact.policies import follow

from ..agent import FIRST_SEED, Agent


def greedy_path(agent: Agent) -> list[int]:
    transitions = agent.task.transitions
    return follow(transitions, agent.table.argmax(axis=1)) if transitions else []


def policy_picture(agent: Agent, path: list[int]) -> Image.Image:
    """The policy as it acts, over its exact values."""
    policies, task = agent.probabilities(FIRST_SEED), agent.task
    if task.maze is None or task.transitions is None:
        return draw_policy_grid(policies[0])
    values = state_values(Chain(task.transitions, policies), agent.settings.gamma)
    return draw_picture(task.maze, policies[0], values, path, "exact value under this policy")
