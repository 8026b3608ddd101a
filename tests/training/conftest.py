from importlib.util import find_spec

import pytest

from imparse.runtime.manifest import WEIGHTS
from tests.support import tree

# These tests need the `training` extra.
collect_ignore_glob = [] if all(map(find_spec, ("torch", "sklearn", "h5py"))) else ["*.py"]


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A tiny DATA with every set."""
    from tests.training.downloads import made_up_data

    return made_up_data(tmp_path_factory.mktemp("training"))


@pytest.fixture(autouse=True)
def weights_stay(tmp_path, monkeypatch):
    """Each test runs in an empty folder, and must leave the shipped weights as they are."""
    monkeypatch.chdir(tmp_path)
    before = tree(WEIGHTS)
    yield
    assert tree(WEIGHTS) == before
