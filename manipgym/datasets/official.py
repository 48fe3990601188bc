"""LIBERO's official demonstrations by name. All but their pictures is copied into the cache."""

from pathlib import Path

from manipgym._util import choices
from manipgym._util.files import replacing
from manipgym.assets.hub import HubRanges
from manipgym.assets.remote_zip import RangeFile, RecentRanges
from manipgym.assets.settings import DataError, cache_folder, require_official_source
from manipgym.datasets.hdf5 import open_to_write
from manipgym.datasets.libero_files import DemoFile, naming
from manipgym.registry.libero.ids import BASE_IDS
from manipgym.registry.libero.tasks import tasks_of

_REVISION = "f13aa24a3da8c43c7225569f28c562979fa0e35a"
_ON_HUB = f"datasets/yifengzhu-hf/LIBERO-datasets/resolve/{_REVISION}"
_SUITES = {
    choices.plain(name): suite
    for suite, env_id in BASE_IDS.items()
    for name in (suite, env_id, env_id.removesuffix("-v0"))
}


def official_files(name: str) -> list[Path]:
    """Where those of a suite, or of `suite/task`, lie once fetched. None for any other name."""
    typed, _, wanted = name.partition("/")
    if not (suite := _SUITES.get(choices.plain(typed))):
        return []
    names = [task.name for task in tasks_of(BASE_IDS[suite])]
    if wanted.isdecimal():
        names = [names[choices.between(0, len(names) - 1, f"A task of {suite}", int(wanted))]]
    elif wanted:
        names = [choices.choose(f"task of {suite}", wanted.removesuffix("_demo"), names)]
    folder = cache_folder() / "demonstrations" / _REVISION[:7] / suite
    return [folder / f"{each}_demo.hdf5" for each in names]


def fetch(path: Path) -> None:
    """One of `official_files`."""
    name = f"{path.parent.name}/{path.name}"
    try:
        require_official_source()
        remote = RangeFile(RecentRanges(HubRanges(f"{_ON_HUB}/{name}")))
        with (
            naming(name),
            DemoFile(remote) as source,
            replacing(path, durably=True) as partial,
            open_to_write(partial) as (file, _),
        ):
            data = file.create_group("data")
            for number in source.numbers():
                demo, group = source.demo(number), data.create_group(f"demo_{number}")
                for key in ("states", "actions"):
                    group.create_dataset(key, data=getattr(demo, key), fletcher32=True)
                group.attrs["model_file"] = demo.model_file
    except DataError as error:
        raise type(error)(
            f"Cannot fetch {name}: {error}. Try again, which keeps the files that have come, or "
            "download it and give its path."
        ) from error
