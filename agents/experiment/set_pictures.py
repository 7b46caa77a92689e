"""A picture of a policy in a maze of a set."""

from PIL import Image

from maze_gym.drawing.picture import draw_picture
from maze_gym.exact.policies import follow
from maze_gym.rules import Rules
from maze_gym.sets.stack import MazeStack
from maze_gym.views import View

from ..agent import Agent


def policy_picture(agent: Agent, stack: MazeStack, view: View, rules: Rules) -> Image.Image:
    """The first seed's policy and greedy path, in a stack of one maze."""
    policy = agent.probabilities_in(stack, view)
    return draw_picture(stack[0], policy, path=follow(stack.table(rules), policy.argmax(axis=1)))
