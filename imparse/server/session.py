"""One result under correction: its history, the features that make a click quick, and saving."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from imparse import api
from imparse.document.hints import Hint, ThingHint
from imparse.document.model import Document
from imparse.errors import ImparseError, InputError
from imparse.export import viewer
from imparse.pipeline.table import PARSE
from imparse.results.folder import DOCUMENT
from imparse.results.result import Result, load, view_of

from .corrections import Correction, corrected_hints
from .saving import HINTS, save_corrected

_MOST_STEPS = 50  # that can be undone; each keeps a document and its label image
_DONE = {"pick": "Picked.", "join": "Joined.", "part": "Parted.", "front": "Brought to the front.", "rename": "Renamed."}


def _stages_to_repeat(document: Document) -> set[str]:
    """Things and layers, with the stages that ran together with them. Others would change the regions if they joined in."""
    if "layers" in document.stages:
        together = set(document.recipes["layers"].built_on)
    else:
        is_stereo = document.depth and document.depth.source == "stereo"
        together = set(document.stages) - (set() if is_stereo else {"sketch", "depth"})
    return {"regions", "things", "layers", *together, *["sketch"] * ("depth" in together)}


class Session:
    """For one request at a time. `warm_up` may run beside them, so that the page does not wait for it."""

    def __init__(self, path: Path) -> None:
        if path.is_dir() and not (path / DOCUMENT).exists():
            example = next((f", such as {found.parent}" for found in sorted(path.glob(f"*/{DOCUMENT}"))), "")
            raise InputError(f"{path} has no {DOCUMENT}; give the result folder of one image{example}")
        self._opened = self._saved = load(path)
        view_of(self._opened).image  # noqa: B018 (a missing image is told of now, and not in the browser)
        self.folder = path if path.is_dir() else path.parent if path.name == DOCUMENT else path.with_suffix("")
        self._history = [self._opened]
        self._place = 0
        self._parsing = threading.RLock()
        self._prepared: Result | None = None
        self._completed: tuple[Result, Result] = self._opened, self._opened

    @property
    def _current(self) -> Result:
        return self._history[self._place]

    @property
    def unsaved(self) -> bool:
        return self._current is not self._saved

    def _parsed(self, start: Result, hints: Sequence[Hint], more: Sequence[str] = ()) -> Result:
        skip = set(PARSE) - _stages_to_repeat(self._opened.document) - set(more)
        with self._parsing:
            return api.parse(start, hints=hints, skip=skip, keep_features=True, settings={"layers.surfaces": "things"})

    def _start(self) -> Result:
        """The result as it was opened, with things and layers, and with a place for the features that all later ones share."""
        with self._parsing:
            self._prepared = self._prepared or self._parsed(self._opened, self._opened.document.hints or [])
        return self._prepared

    def warm_up(self) -> None:
        """Follow a hint and drop the outcome, so that the first click finds the features ready. It will meet any error again."""
        if self._opened.document.things:
            with self._parsing, suppress(ImparseError):
                view = view_of(self._start())
                self._parsed(self._start(), [ThingHint([max(viewer.middles(view.thing_labels(), view).values())])])

    def _complete(self) -> Result:
        """The current result with its depth, which a correction leaves out until it is asked for."""
        if self._current is self._opened or "depth" not in self._opened.document.stages:
            return self._current
        if self._completed[0] is not self._current:
            self._completed = self._current, self._parsed(self._current, self._current.document.hints or [], ["sketch", "depth"])
        return self._completed[1]

    def _backdrops(self) -> dict[str, Any]:
        return viewer.backdrops(self._opened.document.stages + self._current.document.stages)

    def data(self, said: str = "") -> dict[str, Any]:
        """What the page shows. It asks for the pictures when it needs them."""
        session = {"undo": self._place > 0, "redo": self._place < len(self._history) - 1, "save": self.unsaved, "said": said}
        return viewer.parse_data(view_of(self._current)) | {"backdrops": dict.fromkeys(self._backdrops()), "session": session}

    def page(self) -> bytes:
        return viewer.page(self._current.document, self.data(), served=True)

    def backdrop(self, name: str) -> dict[str, Any]:
        if name not in self._backdrops():
            raise InputError("this result has no such picture")
        result = self._complete() if name == "depth" else self._current
        if name == "depth":
            result.maps  # noqa: B018 (read from the folder, if they are not in memory)
        return self._backdrops()[name](view_of(result))

    def correct(self, correction: Correction) -> dict[str, Any]:
        start = self._start() if self._current is self._opened else self._current
        result = self._parsed(start, corrected_hints(view_of(start), correction))
        self._history = [*self._history[: self._place + 1][-_MOST_STEPS:], result]
        self._place = len(self._history) - 1
        return self.data(_DONE[correction.action])

    def step(self, by: int) -> dict[str, Any]:
        """Undo with -1, and redo with 1."""
        if not 0 <= self._place + by < len(self._history):
            raise InputError(f"there is nothing to {'undo' if by < 0 else 'redo'}")
        self._place += by
        return self.data("Undone." if by < 0 else "Redone.")

    def save(self) -> dict[str, Any]:
        save_corrected(self._complete(), self._saved.document, self.folder)
        self._saved = self._current
        return self.data(f"Saved in {self.folder.absolute().name}, with the hints in {HINTS}.")
