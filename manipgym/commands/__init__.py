"""The `manipgym` command."""

import sys
import warnings
from collections.abc import Sequence

from manipgym.assets.settings import DataError
from manipgym.commands.arguments import build_parser, with_lists_joined
from manipgym.evaluation import EvaluationError


def main(argv: Sequence[str] | None = None) -> int:
    words = with_lists_joined(sys.argv[1:] if argv is None else argv)
    arguments = vars(build_parser().parse_args(words))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            arguments.pop("command")(**arguments)
    except BrokenPipeError:  # as under `manipgym list ID | head`
        sys.stdout = None
    except (DataError, EvaluationError, OSError, ValueError) as error:
        _complain("error", error)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _complain(kind: str, message: object) -> None:
    print(f"manipgym: {kind}: {message}", file=sys.stderr)
