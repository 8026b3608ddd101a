"""A command over its inputs: check everything, hand out the jobs, and pass on what comes back."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from imparse.batch.inputs import Companion, Found, find_files, jobs_of, read_list
from imparse.batch.jobs import Job, Outcome, Request
from imparse.batch.placing import DEFAULT_OUT, Placer, check_writable, output_root
from imparse.batch.pools import Pool, Processes, ThisProcess, run_in_order
from imparse.document.header import failure_line
from imparse.errors import ImparseError, SettingsError
from imparse.pipeline.plan import check_followed, make_plan
from imparse.reading.roles import ROLES
from imparse.results.gathering import Gathering
from imparse.runtime.cores import cores
from imparse.settings import read_preset, resolve

from .options import setting_changes
from .report import Report


def run_stages(command: str, options: dict[str, Any]) -> int:
    out = options["out"] or (DEFAULT_OUT if sys.stdout.isatty() and not options["as_json"] else None)
    preset = read_preset(options["pipeline"]) if options["pipeline"] else None
    changes, roles = setting_changes(command, options), [role for role in ROLES if options.get(role)]
    settings, skip = resolve(preset, changes), options.get("skip", ())
    stages = make_plan(command, settings, roles, skip).stages
    if not stages:
        raise SettingsError("every stage is skipped")
    if "depth" in stages or "calib" in roles:
        settings.depth.check(roles)
    hints = (*options.get("thing", ()), *options.get("front", ()))
    check_followed(hints, stages)
    request = Request(
        command, preset, changes, skip, "", not options["no_pictures"], options["as_json"] or not out, options["force"], hints
    )
    return _run(request, options, out, Placer(out) if out else None)


def run_on_documents(command: str, options: dict[str, Any]) -> int:
    choices = {key: options[key] for key in ("kinds", "masks") if options.get(key)}
    if choices and options["form"] != "coco":
        raise SettingsError("--annotate and --masks are only for --to coco")
    request = Request(command, form=options.get("form", ""), stream=options["as_json"], force=options["force"], choices=choices)
    return _run(request, options, options["out"], Placer(options["out"]))


def input_files(request: Request, options: dict[str, Any], out: Path | None) -> list[Found]:
    typed = list(options["inputs"])
    if typed.count("-") + (options["files_from"] == "-") > 1:
        raise SettingsError("standard input (-) can be read only once")
    if not typed and not options["files_from"]:
        raise SettingsError(f"no input given; see `imparse {request.command} --help`")
    return find_files(typed + (read_list(options["files_from"]) if options["files_from"] else []), request.on_documents, out)


def _jobs(request: Request, files: list[Found], companions: list[Companion], placer: Placer | None) -> Iterator[Job]:
    for job in (job for file in files for job in jobs_of(file, request.on_documents)):
        placed = placer.place(job) if placer else job
        for companion in companions:
            placed = companion.attach(placed)
        yield placed


def log_level(options: dict[str, Any]) -> int:
    return logging.DEBUG if options["verbose"] else logging.WARNING if options["quiet"] else logging.INFO


def _pool(options: dict[str, Any], total: int | None) -> Pool:
    if options["scheduler"]:
        from imparse.batch.cluster import Cluster

        return Cluster(options["scheduler"])
    count = options["jobs"] or cores()
    level = log_level(options)
    if total == 1:
        return ThisProcess(count, level)
    size = max(min(count, total or count), 1)
    return Processes(size, count // size, level)


def _run(request: Request, options: dict[str, Any], out: Path | None, placer: Placer | None) -> int:
    files = input_files(request, options, out)
    if out:
        check_writable(out)
    total = None if any(file.is_stream for file in files) else len(files)
    jobs = _jobs(request, files, [Companion(role, options[role]) for role in ROLES if options.get(role)], placer)
    report, gathering = Report(total, options["quiet"], options["verbose"]), Gathering()
    with closing(run_in_order(_pool(options, total), request, jobs)) as results:
        for outcomes in results:
            if outcomes[-1].ends_run:
                raise ImparseError(outcomes[-1].error)
            report.add(outcomes)
            for outcome in outcomes:
                if request.stream:
                    _emit(outcome)
                if outcome.folder and outcome.shares:
                    gathering.add(outcome.folder, outcome.shares, out or output_root(outcome.job, outcome.folder))
    for note in gathering.save(request.force):
        report.note(note)
    report.close(gathering.written() or out)
    return 1 if report.failures else 0


def _emit(outcome: Outcome) -> None:
    try:
        sys.stdout.buffer.write(failure_line(outcome.job.path, outcome.error) if outcome.error else outcome.line)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise click.exceptions.Exit from None  # the reader has all that it wants
