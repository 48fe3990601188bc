"""Upstream's own recordings, which the project cannot ship. See docs/development.md."""

import os
from pathlib import Path

import pytest


def _path(variable):
    return Path(os.environ[variable]) if os.environ.get(variable) else None


GOLDEN = _path("MANIPGYM_TEST_GOLDEN")
CLASSIFICATION = _path("MANIPGYM_TEST_CLASSIFICATION")
needs_golden = pytest.mark.skipif(not GOLDEN, reason="MANIPGYM_TEST_GOLDEN is not set")
needs_classification = pytest.mark.skipif(
    not CLASSIFICATION, reason="MANIPGYM_TEST_CLASSIFICATION is not set"
)
EBENCH_TASKS = _path("MANIPGYM_TEST_EBENCH_TASKS")
needs_ebench_tasks = pytest.mark.skipif(
    not EBENCH_TASKS, reason="MANIPGYM_TEST_EBENCH_TASKS is not set"
)
HUMAN_DEMO = _path("MANIPGYM_TEST_HUMAN_DEMO")
needs_human_demo = pytest.mark.skipif(not HUMAN_DEMO, reason="MANIPGYM_TEST_HUMAN_DEMO is not set")
