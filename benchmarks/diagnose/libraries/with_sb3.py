"""Stable-Baselines3 at its defaults: python with_sb3.py {PPO,A2C,DQN} ENV GAMMA STEPS [wrapped]"""

import sys

import stable_baselines3
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

if __name__ == "__main__":
    name, env, gamma, steps, *wrapped = sys.argv[1:]
    evaluation = None
    if wrapped:
        evaluation = EvalCallback(VecNormalize(make_vec_env(env)), None, None, 50, 1000, verbose=0)
        env = VecNormalize(make_vec_env(env, 2, vec_env_cls=SubprocVecEnv), gamma=float(gamma))
    model = getattr(stable_baselines3, name)("MlpPolicy", env, gamma=float(gamma))
    model.learn(int(steps), evaluation)
