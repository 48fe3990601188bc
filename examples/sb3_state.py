"""Teach Stable-Baselines3's PPO to turn on the stove, from state, with the dense reward."""

import argparse

import gymnasium as gym
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from manipgym.wrappers import SoftReset


def make_env(env_id: str, task_id: int) -> gym.Env:
    env = gym.make(
        f"manipgym:{env_id}",
        task_ids=[task_id],
        obs_type="state",
        reward_type="dense",
        max_episode_steps=120,
    )
    return SoftReset(env, pool=200)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--id", default="Libero-Goal-v0")
    parser.add_argument("--task-id", type=int, default=7)
    parser.add_argument("--steps", type=int, default=60_000)
    parser.add_argument("--envs", type=int, default=4)
    parser.add_argument("--subprocess", action="store_true", help="a process for each env")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="sb3_state", help="the folder for progress.csv")
    arguments = parser.parse_args()

    envs = make_vec_env(
        make_env,
        arguments.envs,
        arguments.seed,
        env_kwargs={"env_id": arguments.id, "task_id": arguments.task_id},
        vec_env_cls=SubprocVecEnv if arguments.subprocess else DummyVecEnv,
    )
    # The epsilon keeps numbers that hardly vary, such as a resting bowl's, from being blown up.
    normalised = VecNormalize(envs, gamma=0.95, epsilon=1e-3)
    model = PPO(
        "MlpPolicy",
        normalised,
        n_steps=min(256, arguments.steps // arguments.envs),
        batch_size=128,
        gamma=0.95,
        gae_lambda=0.9,
        policy_kwargs={"net_arch": [128, 128], "log_std_init": np.log(0.6)},
        seed=arguments.seed,
    )
    model.set_logger(configure(arguments.out, ["stdout", "csv"]))
    model.learn(arguments.steps)
    model.save(f"{arguments.out}/policy")
    normalised.save(f"{arguments.out}/normalisation.pickle")
    envs.close()


if __name__ == "__main__":
    main()
