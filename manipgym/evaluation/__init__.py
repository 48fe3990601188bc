"""Running a policy through a benchmark. See docs/evaluation.md."""


class EvaluationError(RuntimeError):
    """A run could not go on. The episodes that it had finished are stored."""
