"""Train Stable-Baselines3's PPO from small images and the robot's state, in worker processes."""

import argparse

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

from manipgym.wrappers import SoftReset


def make_env(env_id: str, task_id: int) -> gym.Env:
    env = gym.make(
        f"manipgym:{env_id}",
        task_ids=[task_id],
        image_size=64,
        reward_type="dense",
        max_episode_steps=120,
    )
    return SoftReset(env, pool=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--id", default="Libero-Goal-v0")
    parser.add_argument("--task-id", type=int, default=7)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--envs", type=int, default=2)
    parser.add_argument("--out", default="sb3_pixels")
    arguments = parser.parse_args()

    envs = make_vec_env(
        make_env,
        arguments.envs,
        seed=0,
        env_kwargs={"env_id": arguments.id, "task_id": arguments.task_id},
        vec_env_cls=SubprocVecEnv,
    )
    normalised = VecNormalize(envs, norm_obs_keys=["agent_pos"], gamma=0.95, epsilon=1e-3)
    steps = min(512, arguments.steps // (2 * arguments.envs))
    model = PPO("MultiInputPolicy", normalised, n_steps=steps, n_epochs=4, gamma=0.95, verbose=1)
    model.learn(arguments.steps)
    model.save(f"{arguments.out}/policy")
    normalised.save(f"{arguments.out}/normalisation.pickle")
    envs.close()


if __name__ == "__main__":
    main()
