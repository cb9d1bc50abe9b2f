"""Shared benchmark utilities: timing, memory measurement and Markdown reports."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import psutil
from threadpoolctl import threadpool_info

from benchmarks.peers import call_peer

ASOM = str(Path(sys.executable).with_name("asom"))


def parse_arguments(description, sections=()):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("data"), help="real data, used where it is present")
    parser.add_argument("--out", type=Path, default=Path("results/benchmarks"))
    parser.add_argument(
        "--synthetic-dir", type=Path, default=Path("build/synthetic"), help="full-size synthetic files"
    )
    if sections:
        parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    return parser.parse_args()


def time_function(function, budget_seconds=3.0, max_runs=15):
    """Return (minimum seconds, last result) over the runs that start within `budget_seconds`."""

    def time_once():
        start = time.perf_counter()
        result = function()
        return time.perf_counter() - start, result

    return _repeat_timing(time_once, budget_seconds, max_runs)


def time_peer(name, *arguments, budget_seconds=3.0, max_runs=15):
    """Return what `time_function` does, for the function `name` in `peers/`."""
    return _repeat_timing(lambda: call_peer(name, *arguments), budget_seconds, max_runs)


def _repeat_timing(time_once, budget_seconds, max_runs):
    durations = []
    while sum(durations) < budget_seconds and len(durations) < max_runs:
        seconds, result = time_once()
        durations.append(seconds)
    return min(durations), result


def measure_command(*command, cwd=None):
    """Return (seconds, peak GB) of a command and its child processes. Shared pages count once (PSS)."""
    with tempfile.TemporaryFile() as stderr_file:
        start, peak_bytes = time.perf_counter(), 0
        process = psutil.Popen(
            [str(argument) for argument in command], stdout=subprocess.DEVNULL, stderr=stderr_file, cwd=cwd
        )
        while True:
            try:
                # Reading PSS takes time, so the polling interval grows with the elapsed time.
                subprocess.Popen.wait(process, min(0.02 + (time.perf_counter() - start) / 50, 0.5))
                break
            except subprocess.TimeoutExpired:
                peak_bytes = max(peak_bytes, _measure_memory(process))
        if process.returncode:
            stderr_file.seek(0)
            raise RuntimeError(f"{command} failed:\n{stderr_file.read().decode()}")
    return time.perf_counter() - start, peak_bytes / 1e9


def _measure_memory(process):
    try:
        infos = [member.memory_full_info() for member in (process, *process.children(recursive=True))]
    except psutil.Error:
        return 0
    return sum(getattr(info, "pss", info.rss) for info in infos)


def describe_machine():
    kernels = sorted({info["architecture"] for info in threadpool_info() if info.get("architecture")})
    cores = f"{os.cpu_count()} {platform.machine()} cores"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("asom", "numpy", "scipy", "scikit-learn"))
    return f"{libraries} and Python {platform.python_version()}, on {cores} (OpenBLAS kernel {', '.join(kernels)})."


def format_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def write_report(path, title, *paragraphs):
    """Print a Markdown report and write it to `path`, with a description of the machine."""
    report = (
        "\n\n".join([f"# {title}", *paragraphs, f"Measured by `make bench` with {describe_machine()}"]) + "\n"
    )
    print(report)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(report, "utf-8")
