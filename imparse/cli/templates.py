"""`imparse learn`, `find` and `discover`."""

from __future__ import annotations

import io
import sys
import time
from typing import Any

from imparse.batch.jobs import Request
from imparse.batch.placing import DEFAULT_OUT, check_writable
from imparse.batch.worker import prepare
from imparse.runtime.cores import cores
from imparse.settings import ONLY_TEMPLATES, Settings, read_preset, resolve

from .options import setting_changes
from .report import Report
from .running import input_files, log_level, run_stages

DISCOVERED = "discovered"


def _begin(command: str, options: dict[str, Any]) -> tuple[Settings, Report]:
    settings = resolve(read_preset(options["pipeline"]) if options["pipeline"] else None, setting_changes(command, options))
    prepare(options["jobs"] or cores(), log_level(options))
    return settings, Report(1, options["quiet"], options["verbose"])


def run_find(command: str, options: dict[str, Any]) -> int:
    return run_stages("objects", options | {"assigned": ONLY_TEMPLATES | options["assigned"]})


def run_learn(command: str, options: dict[str, Any]) -> int:
    out = options["out"] or (DEFAULT_OUT if sys.stdout.isatty() and not options["as_json"] else None)
    settings, report = _begin(command, options)
    files = input_files(Request(command), options, out)
    if out:
        check_writable(out)
    from imparse.batch.examples import learn, read_images
    from imparse.results.learned import save_templates

    learned = learn(read_images(files), options["name"], settings)
    for note in save_templates([learned], out, not options["no_pictures"], options["force"]) if out else ():
        report.note(note)
    if options["as_json"] or not out:
        sys.stdout.buffer.write(learned.to_json().encode())
    if not options["quiet"]:
        report.say(f"{learned.summary} ({time.perf_counter() - report.start:.1f} s){f' -> {out}' if out else ''}")
    return 0


def run_discover(command: str, options: dict[str, Any]) -> int:
    """Learn the templates from all inputs, save them, and then find them in each."""
    out = options["out"] or DEFAULT_OUT
    settings, report = _begin(command, options)
    check_writable(out)
    piped = io.BytesIO(sys.stdin.buffer.read() if "-" in (*options["inputs"], options["files_from"]) else b"")
    sys.stdin = io.TextIOWrapper(piped)  # the inputs are read twice
    from imparse.batch.examples import discover, read_images
    from imparse.results.learned import save_templates

    templates = discover(read_images(input_files(Request(command), options, out)), settings)
    if not templates:
        report.note("nothing repeats in these images")
        return 0
    for note in save_templates(templates, out / DISCOVERED, not options["no_pictures"], options["force"], alone=True):
        report.note(note)
    report.note(f"{len(templates)} kind{'s' * (len(templates) != 1)} of element -> {out / DISCOVERED}")
    piped.seek(0)
    return run_find(command, options | {"template": str(out / DISCOVERED)})
