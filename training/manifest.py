"""Bring the hashes and sizes of our own files in the manifest up to date.

python -m training.manifest
"""

from __future__ import annotations

import tomlkit

from imparse.runtime.files import content_hash
from imparse.runtime.manifest import WEIGHTS


def update() -> None:
    path = WEIGHTS / "manifest.toml"
    manifest = tomlkit.parse(path.read_text(encoding="utf-8"))
    for entry in manifest.values():
        if entry["origin"] == "shipped":
            data = (WEIGHTS / entry["file"]).read_bytes()
            entry["sha256"], entry["size"] = content_hash(data), len(data)
    path.write_text(tomlkit.dumps(manifest), encoding="utf-8")


if __name__ == "__main__":
    update()
