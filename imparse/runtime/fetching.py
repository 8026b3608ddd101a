"""The process that downloads one pretrained model, checks it, and converts it. Nothing else in imparse uses the network."""

from __future__ import annotations

import json
import logging
import sys
import warnings
from pathlib import Path

import safetensors.numpy

from imparse.errors import ImparseError, ModelError

from .conversion import detector, trunk
from .files import content_hash, write_file
from .lifeline import orders
from .manifest import Model, models
from .store import WAYS_OUT, path_of, place_of


def _downloaded(model: Model) -> Path:
    from huggingface_hub import hf_hub_download

    logging.disable()
    warnings.simplefilter("ignore")
    try:
        return Path(hf_hub_download(model.source, model.file, revision=model.revision, token=False))
    except Exception as error:  # the client's errors are those of whichever HTTP library it uses
        reason = " ".join(str(error.__cause__ or error).split())[:120]
        raise ModelError(f"cannot download the model {model.source} ({reason}); {WAYS_OUT}") from None


def original(name: str, folder: str = "") -> bytes:
    """The file as its makers published it."""
    model = models()[name]
    path = Path(folder, name, model.file) if folder else _downloaded(model)
    if not path.is_file():
        raise ModelError(f"the model {path} is not there; `imparse models fetch --to {folder}` puts it there")
    data = path.read_bytes()
    if content_hash(data) != model.sha256:
        if not folder:
            path.resolve().unlink()  # so that the next try downloads it again
        raise ModelError(f"{path} is damaged, or is not {model.source} at revision {model.revision[:7]}: its hash differs")
    return data


def converted(name: str, data: bytes) -> bytes:
    tensors = safetensors.numpy.load(data)
    if name == "dinov2-small":
        return trunk.convert(tensors)
    return detector.convert(tensors, json.loads(path_of("detector-ranges").read_bytes()))


def main(name: str, folder: str, keep_in: str) -> None:
    try:
        data = original(name, folder)
        if keep_in:
            write_file(Path(keep_in, name, models()[name].file), data)
        write_file(place_of(name), converted(name, data))
    except ImparseError as error:
        print(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(*orders().get())
