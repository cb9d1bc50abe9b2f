"""Calls into the peers' own environment (`make peers`), which has an older Python and no asom.

The modules beside this one run there, in one persistent worker process.
"""

import os
import pickle
import select
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def call_peer(name, *arguments, timeout=None):
    """Return (seconds, result) of a function such as "maps.train_minisom". Serialization is not timed."""
    worker = _start_worker()
    pickle.dump((name, arguments), worker.stdin)
    worker.stdin.flush()
    if not select.select([worker.stdout], [], [], timeout)[0]:
        with worker:
            worker.kill()
        _start_worker.cache_clear()
        raise TimeoutError(f"{name} took more than {timeout} s.")
    try:
        seconds, result, failure = pickle.load(worker.stdout)
    except EOFError:
        _start_worker.cache_clear()
        failure = f"The worker ended with status {worker.wait()}."
    if failure:
        raise RuntimeError(f"{name} failed in the peers' environment:\n{failure}")
    return seconds, result


@cache
def _start_worker():
    python = Path(os.environ.get("ASOM_PEERS_PYTHON", ROOT / ".venv-peers" / "bin" / "python")).absolute()
    if not python.exists():
        raise SystemExit(f"{python} does not exist. Run `make peers`.")
    command = [python, "-m", f"{__name__}.worker"]
    return subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
