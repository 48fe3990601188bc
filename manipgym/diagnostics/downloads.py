"""What users are told when a metric's package or weights cannot be had."""

import contextlib
import warnings
from collections.abc import Iterator


@contextlib.contextmanager
def loading(name: str, cache: str = "torch's cache (TORCH_HOME)") -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # lpips uses torchvision's old keywords
            yield
    except ImportError as error:
        raise ValueError(
            f"{name} needs {error.name}. Install manipgym's extra `perceptual`."
        ) from error
    except OSError as error:
        raise ValueError(
            f"Cannot fetch the weights for {name}: {error}. Run it once with a network, and copy "
            f"{cache} here."
        ) from error
