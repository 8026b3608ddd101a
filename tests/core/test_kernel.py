import os
import subprocess
import sys

HEAD = "from imparse.runtime.kernel import kernel\n"


def answer(folder, cache):
    code = "import logging; logging.basicConfig(level=20); import outer; print(outer.twice())"
    environment = os.environ | {"IMPARSE_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return int(done.stdout), "compiling" in done.stderr


def write_inner(folder, value):
    (folder / "inner.py").write_text(f"{HEAD}@kernel\ndef once():\n    return {value}\n")


def test_kernels_compile_once_and_again_when_a_callee_in_another_file_changes(tmp_path):
    (tmp_path / "outer.py").write_text(f"{HEAD}from inner import once\n@kernel\ndef twice():\n    return 2 * once()\n")
    write_inner(tmp_path, 1)
    assert [answer(tmp_path, tmp_path / "cache") for _ in range(2)] == [(2, True), (2, False)]
    assert not (tmp_path / "__pycache__").exists()
    write_inner(tmp_path, 5)
    assert answer(tmp_path, tmp_path / "cache") == (10, True)
    assert answer(tmp_path, tmp_path / "inner.py" / "no folder can be here") == (10, True)


def test_a_first_run_names_each_stage_that_it_compiles(tmp_path):
    for stage in ("first", "second"):
        (tmp_path / "toy/stages" / stage).mkdir(parents=True)
        (tmp_path / "toy/stages" / stage / "loop.py").write_text(f"{HEAD}@kernel\ndef one():\n    return 1\n")
    code = "import logging; logging.basicConfig(level=20)\n"
    code += "from toy.stages.first.loop import one; one()\nfrom toy.stages.second.loop import one; one()"
    environment = os.environ | {"IMPARSE_CACHE": str(tmp_path / "cache")}
    said = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True).stderr
    assert [line.split()[-1] for line in said.splitlines()] == ["once", "first", "second"]
