"""`watch_lerobot.py OUT MODULE …` runs a module's `main`, and saves what its policy is shown."""

import importlib
import sys

import numpy as np

if __name__ == "__main__":
    from lerobot.processor.pipeline import DataProcessorPipeline

    out, module, *arguments = sys.argv[1:]
    sys.argv[1:], seen, process = arguments, [], DataProcessorPipeline.__call__

    def noting(pipeline, batch):
        if pipeline.name == "policy_preprocessor" and "frame_index" not in batch:
            keys = [key for key in batch if key.startswith("observation.") or key == "task"]
            seen.append({key: np.array(batch[key]) for key in keys})
        return process(pipeline, batch)

    DataProcessorPipeline.__call__ = noting
    status = importlib.import_module(module).main()
    np.savez(out, **{key: np.concatenate([batch[key] for batch in seen]) for key in seen[0]})
    sys.exit(status)
