"""The kernels as machine code, and its cache."""

import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from eggprobe_codegen import compile_model
from support.fitted import fit, made_up, whitened
from support.strict_kernels import as_results, run_strictly, wild_integers

PEAK = """
import sys, numpy as np
from eggprobe_codegen.program import Program
from eggprobe_codegen.runner import run
program = Program(8)
program.add("peak", 4, 7, 7)
print(run(program, np.array([[1, 5, 2]]), np.array([7]), jit=True)[0, 0], "numba" in sys.modules)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the cache's folder is not set by the environment")
def test_machine_code_is_built_once_and_again_if_its_file_is_damaged(tmp_path):
    def run():
        settings = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "HOME": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", PEAK], env=settings, text=True, timeout=120).split()

    assert run() == ["20", "True"]
    assert run() == ["20", "False"]
    (file,) = tmp_path.rglob("peak-*")
    file.write_bytes(file.read_bytes()[:-100])
    assert run() == ["20", "True"]


@pytest.mark.parametrize(("trees", "lasers", "classes"), [(1, 8, 2), (10, 6, 3), (23, 7, 2)])
def test_threads_machine_code_and_strict_integers_agree_on_a_whitened_forest(trees, lasers, classes):
    readings, target = made_up(200, classes, lasers)
    fitted = fit(whitened(RandomForestClassifier(trees, max_depth=7, random_state=0)), readings, target)
    compiled = compile_model(fitted, readings)
    assert "def mix" in compiled.source(range(lasers), "abc")
    rows = wild_integers(compiled, readings, 10)
    assert np.array_equal(run_strictly(compiled, rows), as_results(compiled, rows))
    fresh, _ = made_up(200_000, classes, lasers, seed=1)
    verdicts = compiled.evaluate(fresh)
    judged = verdicts.status == 0
    assert judged.mean() > 0.97 and np.array_equal(verdicts.value[judged], fitted.predict(fresh)[judged])
