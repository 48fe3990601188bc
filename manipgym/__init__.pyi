from .assets.settings import DataError as DataError
from .commands.assets import fetch_assets as fetch_assets
from .commands.doctor import doctor as doctor
from .commands.import_ import import_demos as import_demos
from .commands.record import record as record
from .commands.replay import replay as replay
from .commands.rollout import rollout as rollout
from .commands.show import show as show
from .commands.view import view as view
from .datasets.episodes import RecordedEpisode as RecordedEpisode
from .datasets.episodes import merge as merge
from .datasets.episodes import read_episodes as read_episodes
from .diagnostics.run import diagnose as diagnose
from .envs.snapshot import Snapshot as Snapshot
from .evaluation import EvaluationError as EvaluationError
from .evaluation.reporting import report as report
from .evaluation.run import evaluate as evaluate
from .experts import expert as expert
from .registry.ebench.task import EBenchTask as EBenchTask
from .registry.held_out import split_tasks as split_tasks
from .registry.libero.extensions import register_objects as register_objects
from .registry.libero.extensions import register_predicate as register_predicate
from .registry.libero.tasks import LiberoTask as LiberoTask
from .registry.selection import tasks as tasks
from .serving.app import serve as serve
from .vector.env import make_vec as make_vec

__version__: str
