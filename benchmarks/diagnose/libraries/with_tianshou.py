"""Tianshou 2: python with_tianshou.py {PPO,DQN} ENV GAMMA STEPS"""

import sys

import gymnasium
from tianshou.algorithm import DQN, PPO
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams, OnPolicyTrainerParams
from tianshou.utils.net.common import Net
from tianshou.utils.net.discrete import DiscreteActor, DiscreteCritic

name, env_id, gamma, steps = sys.argv[1:]
env, envs = gymnasium.make(env_id), DummyVectorEnv([lambda: gymnasium.make(env_id)] * 16)
shape = {"state_shape": env.observation_space.shape, "hidden_sizes": [64]}
common = {"optim": AdamOptimizerFactory(lr=1e-3), "gamma": float(gamma)}
if name == "PPO":
    actor = DiscreteActor(preprocess_net=Net(**shape), action_shape=2, softmax_output=False)
    policy = DiscreteActorPolicy(actor=actor, action_space=env.action_space)
    algorithm = PPO(policy=policy, critic=DiscreteCritic(preprocess_net=Net(**shape)), **common)
    kind, schedule = OnPolicyTrainerParams, {"update_step_num_repetitions": 4}
else:
    model = Net(**shape, action_shape=2)
    policy = DiscreteQLearningPolicy(model=model, action_space=env.action_space, eps_training=0.1)
    algorithm = DQN(policy=policy, target_update_freq=100, **common)
    kind = OffPolicyTrainerParams
    schedule = {
        "collection_step_num_env_steps": 32,
        "update_step_num_gradient_steps_per_sample": 0.06,
    }
collector = Collector(algorithm, envs, VectorReplayBuffer(20_000, 16), exploration_noise=True)
algorithm.run_training(
    kind(training_collector=collector, max_epochs=1, epoch_num_steps=int(steps), **schedule)
)
