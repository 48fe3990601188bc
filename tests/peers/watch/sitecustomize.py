"""Has every Python save in shown/ what a LeRobot policy is shown, once it imports LeRobot."""

import importlib.machinery
import sys
import time


def watch(pipeline_class):
    import numpy as np

    process = pipeline_class.__call__

    def noting(pipeline, batch):
        if pipeline.name == "policy_preprocessor" and "frame_index" not in batch:
            keys = [key for key in batch if key.startswith("observation.") or key == "task"]
            np.savez(f"shown/{time.time_ns()}", **{key: np.asarray(batch[key]) for key in keys})
        return process(pipeline, batch)

    pipeline_class.__call__ = noting


class Watcher(importlib.machinery.SourceFileLoader):
    @classmethod
    def find_spec(cls, name, path, target=None):
        if name != "lerobot.processor.pipeline":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module):
        super().exec_module(module)
        watch(module.DataProcessorPipeline)


sys.meta_path.insert(0, Watcher)
