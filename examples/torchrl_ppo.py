"""Train TorchRL's PPO from state, with a process for each env."""

import argparse
import functools

import torch
from tensordict.nn import NormalParamExtractor, TensorDictModule
from torchrl.envs import EnvBase, GymEnv, ParallelEnv
from torchrl.modules import MLP, ProbabilisticActor, TanhNormal, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE


def make_env(env_id: str, task_id: int) -> EnvBase:
    keywords = {"obs_type": "state", "reward_type": "dense", "max_episode_steps": 120}
    return GymEnv(f"manipgym:{env_id}", task_ids=[task_id], **keywords)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--id", default="Libero-Goal-v0")
    parser.add_argument("--task-id", type=int, default=7)
    parser.add_argument("--batches", type=int, default=100)
    parser.add_argument("--batch-steps", type=int, default=480, help="of each env")
    parser.add_argument("--envs", type=int, default=2)
    arguments = parser.parse_args()

    env = ParallelEnv(arguments.envs, functools.partial(make_env, arguments.id, arguments.task_id))
    env.set_seed(0)
    torch.manual_seed(0)
    inputs, outputs = env.observation_spec["observation"].shape[-1], env.action_spec.shape[-1]
    network = torch.nn.Sequential(
        MLP(inputs, 2 * outputs, num_cells=[128, 128]), NormalParamExtractor()
    )
    actor = ProbabilisticActor(
        TensorDictModule(network, ["observation"], ["loc", "scale"]),
        ["loc", "scale"],
        distribution_class=TanhNormal,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[128, 128]), ["observation"])
    advantage = GAE(gamma=0.95, lmbda=0.9, value_network=critic)
    objective = ClipPPOLoss(actor, critic, normalize_advantage=True, entropy_bonus=False)
    optimiser = torch.optim.Adam(objective.parameters(), 3e-4)

    for number in range(arguments.batches):
        with torch.no_grad():
            rollout = env.rollout(arguments.batch_steps, actor, break_when_any_done=False)
            batch = advantage(rollout).reshape(-1)
        for _ in range(6):
            for rows in torch.randperm(len(batch)).split(128):
                losses = objective(batch[rows])
                optimiser.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"]).backward()
                optimiser.step()
        print(f"batch {number}: mean reward {batch['next', 'reward'].mean():.5f}", flush=True)
    env.close()


if __name__ == "__main__":
    main()
