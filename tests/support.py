"""Running the real command, and small pictures to run it on."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_images"
COMMAND = [sys.executable, "-m", "imparse"]


def imparse(words, status=0, stdin=None, **options):
    done = subprocess.run([*COMMAND, *shlex.split(words)], input=stdin or b"", capture_output=True, timeout=600, **options)
    done.errors = [line for line in done.stderr.decode().splitlines() if "compiling kernels" not in line]
    assert done.returncode == status, done.errors
    assert "Traceback" not in done.stderr.decode() and "a fault in imparse" not in done.stderr.decode(), done.errors
    return done


def documents(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def saved(folder):
    return json.loads(Path(folder, "parse.json").read_bytes())


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def scene(seed=0, zoom=1):
    """A red bar over a blue disc on cream, placed by the seed."""
    shift = int(np.random.default_rng(seed).integers(-12, 12)) if seed else 0
    picture = np.full((120 * zoom, 160 * zoom, 3), (240, 236, 220), np.uint8)
    cv2.circle(picture, ((80 + shift) * zoom, 60 * zoom), 40 * zoom, (40, 90, 170), -1, cv2.LINE_AA)
    picture[48 * zoom : 72 * zoom, 14 * zoom : 146 * zoom] = (200, 70, 40)
    picture[0, 0, 0] = 240 - seed % 8
    return picture


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
