"""The lazy-import hook of the console script. A test that installs it needs a separate interpreter."""

import subprocess
import sys

INSTALL_HOOK = "from asom_cli.cli.startup import configure_process; configure_process()\n"


def run_script(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout


def test_import_hook_defers_unused_submodules():
    script = """
import sys
import asom_cli.methods.registry
print([name for name in ("scipy.stats", "sklearn.linear_model", "numpy.f2py.f2py2e") if name in sys.modules])
"""
    assert run_script(INSTALL_HOOK + script) == "[]\n"


def test_import_hook_preserves_thread_pools_and_estimators():
    script = """
from asom_cli.numeric.threads import limit_blas_threads
with limit_blas_threads():
    import numpy as np
    from sklearn.preprocessing import PowerTransformer
    from sklearn.utils import all_estimators
    from threadpoolctl import threadpool_info

    np.testing.assert_equal(1, 1)
    print(PowerTransformer().fit([[1], [2], [9]]).lambdas_, [name for name, _ in all_estimators()])
    print(sorted((pool["filepath"], pool["num_threads"]) for pool in threadpool_info()))
"""
    assert run_script(INSTALL_HOOK + script) == run_script(script)


def test_main_does_not_install_import_hook(asom):
    assert asom("--version").exit_code == 0
    assert not [finder for finder in sys.meta_path if type(finder).__module__.startswith("asom_cli")]


def test_accelerate_is_limited_before_numpy_is_imported(monkeypatch):
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    script = "import os, sys; print(os.environ['VECLIB_MAXIMUM_THREADS'], 'numpy' in sys.modules)"
    assert run_script(INSTALL_HOOK + script) == "1 False\n"
