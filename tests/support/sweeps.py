import pytest


def every_third(values):
    """Parameters of which the other two thirds run only with `-m sweep`, to keep CI short."""
    return [
        pytest.param(value, marks=[pytest.mark.sweep] if index % 3 else [])
        for index, value in enumerate(values)
    ]
