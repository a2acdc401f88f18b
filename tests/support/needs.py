"""Tests that need an outside program skip without it, except where skips are forbidden."""

import os
import shutil

import pytest


def missing(reason):
    if os.environ.get("QD_TEST_NO_SKIPS"):
        pytest.fail(f"{reason}, and QD_TEST_NO_SKIPS is set")
    pytest.skip(reason)


def need(program):
    """The program's path."""
    return shutil.which(program) or missing(f"{program} is not installed")
