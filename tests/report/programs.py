"""External programs that some tests require."""

import os
import shutil
import subprocess

import pytest


def require_program(name):
    """Return the path of the executable `name`. If it is missing, fail in CI and otherwise skip the test."""
    if executable := shutil.which(name):
        return executable
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {name} on PATH.")
    pytest.skip(f"There is no {name} on PATH.")


def run_program(name, *arguments, **options):
    """Return the standard output of a successful run of `name`."""
    process = subprocess.run([require_program(name), *arguments], capture_output=True, check=False, **options)
    output = process.stdout.decode(errors="replace")
    assert process.returncode == 0, output[-3000:]
    return output
