"""What a test does without the hub or ../shared."""

import os

import pytest


def lacking(resource):
    """Skip the test. In CI it fails instead, so that an outage can't pass for a green run."""
    stop = pytest.fail if os.environ.get("SUBWORD_TEST_NEEDS_ALL") else pytest.skip
    stop(f"needs {resource}")
