"""What a run says on standard error."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import Any

from imparse.batch.jobs import Outcome

_MOST_LISTED = 50


class Report:
    """Errors and warnings as they come, a bar on a terminal, and a closing summary."""

    def __init__(self, total: int | None, quiet: bool, verbose: bool) -> None:
        self.quiet, self.verbose, self.start = quiet, verbose, time.perf_counter()
        self.done, self.last = 0, ""
        self.failures: list[str] = []
        self.bar: Any = None
        if total != 1 and not quiet and sys.stderr.isatty():
            from tqdm import tqdm

            self.bar = tqdm(total=total, unit="image", leave=False)

    def say(self, text: str) -> None:
        line = "".join(c if c.isprintable() or c.isspace() and c not in "\n\r" else ascii(c)[1:-1] for c in text)  # noqa: RUF021
        if self.bar is not None:
            self.bar.write(line, file=sys.stderr)
        else:
            print(line, file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        if not self.quiet:
            self.say(f"imparse: {text}")

    def add(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            label = outcome.job.label or outcome.job.path
            if outcome.error:
                self.failures.append(label)
                self.say(f"imparse: {label}: {outcome.error}")
                continue
            self.done, self.last = self.done + 1, f"{label}: {outcome.summary}"
            for warning in () if self.quiet else outcome.warnings:
                self.say(f"imparse: {label}: warning: {warning}")
            for note in outcome.notes:
                self.note(f"{label}: {note}")
            if self.verbose:
                self.say(self.last)
        if self.bar is not None:
            self.bar.update()

    def close(self, where: Path | None) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None
        if self.quiet or (self.done == 0 and len(self.failures) < 2):
            return
        what = self.last if self.done == 1 and not self.failures else f"{self.done} done, {len(self.failures)} failed"
        self.say(f"{what} ({time.perf_counter() - self.start:.1f} s){f' -> {where}' if where and self.done else ''}")
        for label in self.failures[:_MOST_LISTED]:
            self.say(f"  failed: {label}")
        if len(self.failures) > _MOST_LISTED:
            self.say(f"  and {len(self.failures) - _MOST_LISTED} more, each named above")
