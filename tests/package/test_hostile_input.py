"""Our parsers under fuzzing, and input past the limits under a cap on memory and time."""

import contextlib
import pickle
import struct
import zipfile

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from manipgym import DataError
from manipgym._util import choices
from manipgym.assets import remote_zip
from manipgym.assets.start_states import decode_start_states
from manipgym.envs.perturb.perturbations import DIMENSIONS, Perturbations, read_request
from support.envs import run_python
from support.server import zipped

FILES = {"a.txt": b"first " * 20, "deep/b.txt": b"second"}
STATES = pickle.dumps(np.arange(6.0).reshape(2, 3), 2).replace(b"numpy._core", b"numpy.core")
DAMAGE = st.dictionaries(st.integers(0, 999), st.integers(0, 255), min_size=1, max_size=3)


def damaged(content, damage):
    content = bytearray(content)
    for place, value in damage.items():
        content[place % len(content)] = value
    return bytes(content)


def texts(*words):
    return st.lists(st.sampled_from(words), max_size=8).map("".join)


@settings(max_examples=300)
@given(DAMAGE, st.booleans())
def test_damaged_start_states_are_an_array_or_an_error(damage, is_inside):
    content = zipped({"a/data.pkl": damaged(STATES, damage if is_inside else {})})
    with contextlib.suppress(DataError):
        assert decode_start_states(damaged(content, {} if is_inside else damage)).size == 6


@settings(max_examples=300)
@given(DAMAGE)
def test_a_damaged_archive_never_gives_wrong_content(tmp_path_factory, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.zip"
    path.write_bytes(damaged(zipped(FILES, "", zipfile.ZIP_DEFLATED), damage))
    ranges = remote_zip.FileRanges(path)
    with contextlib.suppress(DataError):
        for name, member in remote_zip.read_index(ranges, "it").items():
            assert remote_zip.extract(ranges, name, member) in FILES.values()


@settings(max_examples=300)
@given(texts(*"0179-,; []().\n\N{EN DASH}\N{SUPERSCRIPT TWO}"))
def test_a_list_of_numbers_reads_back_or_names_its_option(text):
    try:
        numbers = choices.integers("task_ids", text)
    except ValueError as error:
        assert "task_ids" in str(error)
    else:
        assert choices.integers("task_ids", choices.spans(numbers)) == numbers


@settings(max_examples=300)
@given(st.lists(texts(*DIMENSIONS, "ALL", "camera=", "noise=fog:", "robot=", *"=: -37")))
def test_a_perturbation_reads_back_or_is_an_error(items):
    with contextlib.suppress(ValueError):
        read = Perturbations().overlaid(read_request(",".join(items), DIMENSIONS), 0)
        assert Perturbations.from_info({"perturb": str(read)}) == read


def bomb(path, method, claimed_bytes):
    """An archive whose member unpacks to more than the cap allows."""
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        archive.writestr("a/data.pkl", bytes(96 << 20))
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, claimed_bytes)
    path.write_bytes(content)


def test_input_past_the_limits_is_refused_under_a_cap(tmp_path):
    bomb(tmp_path / "large.zip", zipfile.ZIP_DEFLATED, 1 << 30)
    bomb(tmp_path / "lying.zip", zipfile.ZIP_DEFLATED, 100)
    bomb(tmp_path / "bzip2.zip", zipfile.ZIP_BZIP2, 100)
    (tmp_path / "deep.bddl").write_text("(" * 50_000 + ")" * 50_000)
    with (tmp_path / "long.bddl").open("w") as file:
        file.truncate(1 << 30)
    code = f"""if True:
        import pathlib, resource, time, gymnasium as gym, psutil
        from manipgym import DataError
        from manipgym.assets import remote_zip, start_states
        folder = pathlib.Path({str(tmp_path)!r})
        def make(**keywords):
            gym.make("Libero-Goal-v0", **keywords)
        def unpack(path):
            ranges = remote_zip.FileRanges(path)
            remote_zip.extract(ranges, *remote_zip.read_index(ranges, "it").popitem())
        def refusal(call, *arguments, **keywords):
            try:
                call(*arguments, **keywords)
            except (DataError, ValueError) as error:
                print(error)
        make()
        cap_bytes, cap_s = psutil.Process().memory_info().vms + (64 << 20), time.process_time() + 20
        resource.setrlimit(resource.RLIMIT_AS, (cap_bytes, cap_bytes))
        resource.setrlimit(resource.RLIMIT_CPU, (int(cap_s), int(cap_s)))
        for name in ("large", "lying", "bzip2"):
            refusal(unpack, folder / (name + ".zip"))
            refusal(start_states.decode_start_states, (folder / (name + ".zip")).read_bytes())
        refusal(make, bddl_file=folder / "deep.bddl")
        refusal(make, bddl_file=folder / "long.bddl")
        refusal(make, image_size=10**6)
        refusal(make, task_ids="0-99999999999999")
    """
    causes = (
        *(
            "over the limit",
            "over the limit",
            "checksum",
            "Bad CRC",
            "damaged",
            "other than deflate",
        ),
        *("nests deeper", "characters", "1 to 4096", "at most 1,000,000"),
    )
    for message, cause in zip(run_python(code).splitlines(), causes, strict=True):
        assert cause in message
