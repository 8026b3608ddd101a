"""One job, from its files to its result folder. This is what a worker runs."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from imparse.document.codec import decode, encode, without_results
from imparse.document.model import Document
from imparse.document.summary import summary
from imparse.errors import ImparseError, InputError, NewerDocumentError
from imparse.pipeline.plan import make_plan
from imparse.pipeline.reuse import resume
from imparse.pipeline.running import StoredMaps, open_view, restore_maps, run
from imparse.reading.formats import count_pages
from imparse.reading.sources import Sources, companions
from imparse.results.folder import DOCUMENT, Folder
from imparse.results.products import OVERVIEW, PICTURES, available, exports, outdated_shares
from imparse.results.saving import save_products, save_result, stored_maps
from imparse.runtime.files import cause, read_file
from imparse.settings import Settings, resolve

from .jobs import Job, Outcome, Request, failed, page_folder


def work(request: Request, job: Job) -> list[Outcome]:
    """An outcome for each page. Whatever goes wrong fails this job alone."""
    if job.document is not None:
        action = {"render": _render, "export": _export}.get(request.command, _continue)
        return _guarded(job, lambda: [action(request, job, decode(job.document or b"", job.home))])
    return _guarded(job, partial(_parse_pages, request, job))


def _guarded(job: Job, action: Callable[[], list[Outcome]]) -> list[Outcome]:
    try:
        return action()
    except ImparseError as error:
        return failed(job, str(error), error.ends_run)
    except MemoryError:
        message = "out of memory; try a smaller --working-size or fewer --jobs"
    except OSError as error:
        message = f"{error.filename}: {cause(error)}" if error.filename else cause(error)
    except Exception as error:
        logging.getLogger("imparse").debug("%s", job.path, exc_info=True)
        blame = "a fault in imparse" if job.document is None else "malformed document, or a fault in imparse"
        message = f"{blame} ({type(error).__name__}: {' '.join(str(error).split())[:200]}); --verbose shows where"
    return failed(job, message)


def _parse_pages(request: Request, job: Job) -> list[Outcome]:
    data = read_file(job.path) if job.data is None else job.data
    settings, inputs, count = resolve(request.preset, request.changes), companions(job.companions), count_pages(data)

    def parse(job: Job) -> list[Outcome]:
        sources = Sources.decode(data, job.path, job.page, inputs, settings.working_size, embed=job.data is not None)
        sources.source = replace(sources.source, name=job.name if "/" in job.name else None)
        return [_parse(request, job, sources, settings, [])]

    pages = [
        dataclasses.replace(job, page=page, label=f"{job.path}, page {page}" if count > 1 else "") for page in range(1, count + 1)
    ]
    return [outcome for page in pages for outcome in _guarded(page, partial(parse, page))]


def _continue(request: Request, job: Job, document: Document) -> Outcome:
    return _parse(request, job, *resume(document, request.preset, request.changes, companions(job.companions)), [document])


def _target(job: Job) -> Path:
    assert job.folder is not None
    return job.folder if job.folder == job.home else page_folder(job.folder, job.page)


def _stored(job: Job) -> StoredMaps:
    places = [place for place in (job.folder and _target(job), job.home) if place]
    return lambda document: stored_maps([Folder(place) for place in places], document)


def _held(text: bytes | None, folder: Path, force: bool) -> list[Document]:
    """The document in a result folder, if it can be read. If not, saving keeps it as it is."""
    try:
        return [decode(text, folder)] if text else []
    except NewerDocumentError as error:
        if force:
            return []
        raise InputError(f"{folder / DOCUMENT}: {error}, or use --force") from None
    except InputError:
        return []


def _parse(request: Request, job: Job, sources: Sources, settings: Settings, given: list[Document]) -> Outcome:
    sources.add_hints(request.hints)
    stored = _stored(job)
    command = partial(run, request.command, sources, settings, request.skip, stored=stored)
    if not job.folder:
        return _done(request, job, command(earlier=given, force=request.force)[0].document)
    target = _target(job)
    text = Folder(target).read(DOCUMENT)
    stages = make_plan(request.command, settings, sources.inputs, request.skip).stages
    held = _held(without_results(text, stages) if text and request.force else text, target, request.force)
    view, plan = command(earlier=given + held, force=request.force)
    with Folder.locked(target) as folder:
        if (now := folder.read(DOCUMENT)) != text:  # another command has written here meanwhile, and its stages may hold too
            held, maps = _held(now, target, request.force), view.maps
            view, plan = command(earlier=[view.document, *held])
            view.maps = view.maps or maps
        pictured = plan.stages if request.pictures else ()
        notes = save_result(view, folder, pictured, request.pictures and request.command == "parse", request.force, stored)
    outdated = outdated_shares(held[0] if held else None, view.document) if now else []
    return _done(request, job, view.document, notes=tuple(notes), shares=dict.fromkeys(outdated), folder=target)


def _done(request: Request, job: Job, document: Document, **more: object) -> Outcome:
    fields = {"summary": summary(document), "warnings": tuple(document.warnings)} | more
    return Outcome(job.without_content(), encode(document) if request.stream else b"", **fields)  # type: ignore[arg-type]


def _render(request: Request, job: Job, document: Document) -> Outcome:
    """Without its image, a document is drawn over its own synthesis, and pictures drawn over the image are left as they are."""
    view, warnings = open_view(document), []
    products = available((OVERVIEW if len(document.stages) > 1 else {}) | PICTURES, document, document.stages)
    try:
        view.image  # noqa: B018
    except InputError as error:
        from imparse.render.synthesis import stand_in

        warnings.append(f"{error}; the pictures are drawn from the document alone")
        folder = Folder(_target(job))
        products = {name: p for name, p in products.items() if not (p.over_image and folder.holds(name, p.key(document)))}
        products = {name: dataclasses.replace(p, alone=p.over_image) for name, p in products.items() if "restore" not in p.shows}
        with suppress(InputError):
            restore_maps(view, _stored(job))
        view = stand_in(view)
        if view.document.depth is None:
            products.pop("depth.png", None)
    names, notes = save_products(view, _target(job), products, request.force, _stored(job))
    return _done(request, job, document, summary=", ".join(names), warnings=tuple(warnings), notes=tuple(notes))


def _export(request: Request, job: Job, document: Document) -> Outcome:
    view, products = open_view(document), exports(document, request.form)
    own = {name: product for name, product in products.items() if not product.gathered}
    shares = {name: product.make(view, **request.choices) for name, product in products.items() if product.gathered}
    names, notes = save_products(view, _target(job), own, request.force, _stored(job)) if own else ([], [])
    done = ", ".join(names) or "exported"
    return _done(request, job, document, summary=done, warnings=(), notes=tuple(notes), shares=shares, folder=_target(job))
