"""skrl 2's PPO on one env: python with_skrl.py {default,bootstrap} ENV GAMMA STEPS"""

import sys

import gymnasium
from skrl.agents.torch.ppo import PPO, PPO_CFG
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.models.torch import CategoricalMixin, DeterministicMixin, Model
from skrl.trainers.torch import SequentialTrainer
from torch import nn

variant, env_id, gamma, steps = sys.argv[1:]
env = wrap_env(gymnasium.make(env_id))
spaces = {"observation_space": env.observation_space, "action_space": env.action_space}


def model(mixin, outputs):
    class Network(mixin, Model):
        def __init__(self):
            Model.__init__(self, **spaces, device="cpu")
            mixin.__init__(self)
            layers = nn.Linear(self.num_observations, 64), nn.Tanh(), nn.Linear(64, outputs)
            self.layers = nn.Sequential(*layers)

        def compute(self, inputs, role):
            return self.layers(inputs["observations"]), {}

    return Network()


settings = PPO_CFG(rollouts=512, discount_factor=float(gamma))
settings.time_limit_bootstrap = variant == "bootstrap"
settings.experiment.write_interval = settings.experiment.checkpoint_interval = 0
agent = PPO(
    models={"policy": model(CategoricalMixin, 2), "value": model(DeterministicMixin, 1)},
    memory=RandomMemory(memory_size=512, device="cpu"),
    cfg=settings,
    device="cpu",
    **spaces,
)
SequentialTrainer(env=env, agents=agent, cfg={"timesteps": int(steps), "headless": True}).train()
