import os
import subprocess
import sys
import zipfile

from tests.support import ROOT, imparse, saved


def test_the_wheel_holds_everything_that_a_parse_needs(here):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", here / "dist"], cwd=ROOT, check=True)
    zipfile.ZipFile(next(here.glob("dist/*.whl"))).extractall("site")
    installed = os.environ | {"PYTHONPATH": str(here / "site")}
    code = "from imparse.settings import presets; print(presets()['fast'])"
    assert subprocess.check_output([sys.executable, "-c", code], env=installed, text=True).startswith(str(here / "site"))
    imparse("parse a.png -o out --pipeline fast", env=installed)
    imparse("export out --to html", env=installed)
    assert len(saved("out/a.png")["layers"]["surfaces"]) == 3
