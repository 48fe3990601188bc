import pytest


def every_third(values, first=0):
    """Parameters of which the other two thirds run only with `-m sweep`, to keep CI short."""
    return [
        pytest.param(
            *value if isinstance(value, tuple) else [value],
            marks=[pytest.mark.sweep] if index % 3 != first else [],
        )
        for index, value in enumerate(values)
    ]


def assert_nearly_always(succeeds, first, least, of):
    """The `first` few all succeed, or else as many as the docs give for the worst task.

    Contact is chaotic, so on another processor any one episode may be among the few that fail.
    """
    verdicts = [succeeds(number) for number in range(first)]
    if not all(verdicts):
        verdicts += map(succeeds, range(first, of))
        assert sum(verdicts) >= least, verdicts
