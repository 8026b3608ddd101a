"""Where each model's file is. A pretrained one is fetched and converted when it is first needed, and only then."""

from __future__ import annotations

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import locket

from imparse.errors import ModelError

from .cache import cache_folder
from .files import cause, content_hash
from .manifest import WEIGHTS, fingerprint, models

FOLDER_VARIABLE = "IMPARSE_MODELS"
WAYS_OUT = f"run `imparse models fetch` when online, set {FOLDER_VARIABLE} to a folder of the models, or use --pipeline classical"


@cache
def _converter() -> str:
    """Changes whenever a converted file would."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).with_name("conversion").glob("*.py")))
    return content_hash(sources + fingerprint("detector-ranges").encode())[:8]


def place_of(name: str) -> Path:
    """Where the model's file is, or will be."""
    model = models()[name]
    if model.origin == "hub":
        return cache_folder() / "models" / f"{name}-{model.sha256[:8]}-{_converter()}.onnx"
    spec = find_spec(model.source) if model.origin == "package" else None
    return (Path(spec.origin).parent if spec and spec.origin else WEIGHTS) / model.file


def fetch(names: Iterable[str], folder: str | None = None, keep_in: str | None = None) -> None:
    """Make the pretrained ones among these models ready, from `folder` or else the hub, leaving copies in `keep_in`.

    Another process does it, so that the hub's client and the memory for converting stay out of this one.
    """
    for name in names:
        if models()[name].origin != "hub" or (place_of(name).is_file() and not keep_in):
            continue
        try:
            place_of(name).parent.mkdir(parents=True, exist_ok=True)
            with locket.lock_file(place_of(name).with_name(f"{name}.lock")):
                if keep_in or not place_of(name).is_file():
                    _fetch(name, folder or os.environ.get(FOLDER_VARIABLE, ""), keep_in or "")
        except OSError as error:
            raise ModelError(
                f"cannot keep models in {cache_folder()}: {cause(error)}; set IMPARSE_CACHE to another folder"
            ) from None


def _fetch(name: str, folder: str, keep_in: str) -> None:
    logger, model = logging.getLogger("imparse"), models()[name]
    if not folder:
        logger.info("fetching %s (%d MB, %s) from huggingface.co, once", model.source, round(model.size / 1e6), model.licence)
    quiet = not (logger.isEnabledFor(logging.INFO) and sys.stderr.isatty())
    client = {"HF_HOME": str(cache_folder() / "models" / "hub"), "HF_HUB_DISABLE_TELEMETRY": "1"}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "imparse.runtime.fetching"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
        env=os.environ | client | {"PYTHONIOENCODING": "utf-8:backslashreplace"},
    ) as child:
        assert child.stdin and child.stdout
        pickle.dump((name, folder, keep_in), child.stdin)
        child.stdin.flush()  # and left open: the child stops when it closes
        message, status = child.stdout.read().decode().strip(), child.wait()
    if status:
        raise ModelError(message or f"converting the model {model.source} failed (status {status})")


def path_of(name: str) -> Path:
    fetch([name])
    if not place_of(name).is_file():
        raise ModelError(f"the model {place_of(name)} is missing; install imparse again")
    return place_of(name)
