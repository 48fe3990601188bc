"""Cut what record_demos.py has made down to the sample that the tests read."""

import argparse
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np

COLUMNS = ("states", "actions", "robot_states", "obs/ee_states", "obs/joint_states")


def skeleton(model_file: str) -> str:
    """Only the bodies' poses and the joints' names."""
    root = ElementTree.fromstring(model_file)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag in ("worldbody", "body", "joint")]
        parent.attrib = {k: v for k, v in parent.attrib.items() if k in ("name", "pos", "quat")}
    return ElementTree.tostring(root, "unicode")


def sample(path: Path, is_whole: bool) -> dict[str, np.ndarray]:
    """Of each demonstration, the last step that was drawn; or all steps, with that one's frames."""
    name, arrays = path.stem.removesuffix("_demo"), {}
    drawn = np.load(path.with_name(f"{name}_drawn.npz"))
    with h5py.File(path) as file:
        for number in range(2 if is_whole else 1):
            demo, frames = file[f"data/demo_{number}"], drawn[f"{number}/frames"]
            step = (len(frames) - 1) * int(drawn["every"])
            rows = slice(None) if is_whole else slice(step - 1, step + 1)
            found = {key.removeprefix("obs/"): demo[key][rows] for key in COLUMNS} | {
                "model_file": skeleton(demo.attrs["model_file"]).encode(),
                "successes": drawn[f"{number}/successes"][rows],
                "drawn_step": step if is_whole else 1,
                "frames": frames[-1],
            }
            arrays |= {f"{path.parent.name}/{name}/{number}/{k}": v for k, v in found.items()}
    return arrays


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    arguments, everything = parser.parse_args(), {}
    for each in sorted(arguments.folder.glob("*/*_demo.hdf5")):
        everything |= sample(each, is_whole=each.parent.name == "libero_goal")
    np.savez_compressed(arguments.out, **everything)
