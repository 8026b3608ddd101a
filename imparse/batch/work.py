"""One job, from its files to its result folder. This is what a worker runs."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from imparse.document.codec import decode, encode
from imparse.document.model import Document
from imparse.errors import ImparseError, InputError
from imparse.files import cause, read_file
from imparse.pipeline import open_view, resume, run
from imparse.products import EXPORTS, OVERVIEW, PICTURES, available, exports
from imparse.reading.formats import count_pages
from imparse.reading.sources import Sources, companions
from imparse.saving import save_products, save_result, stored_maps
from imparse.settings import Settings, resolve
from imparse.view import View

from .folder import DOCUMENT, Folder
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
        message = str(error)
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


def _target(job: Job) -> Folder:
    assert job.folder is not None
    return Folder(job.folder if job.folder == job.home else page_folder(job.folder, job.page))


def _parse(request: Request, job: Job, sources: Sources, settings: Settings, earlier: list[Document]) -> Outcome:
    folder = _target(job) if job.folder else None
    if folder and (text := folder.read(DOCUMENT)):
        try:
            earlier = [*earlier, decode(text, folder.path)]
        except InputError as error:
            if "newer version" in str(error) and not request.force:
                raise InputError(f"{folder.path / DOCUMENT}: {error}, or use --force") from None
    places = [place for place in (folder, job.home and Folder(job.home)) if place]
    view, plan = run(request.command, sources, settings, request.skip, earlier, partial(stored_maps, places), request.force)
    if folder:
        save_result(
            view, folder, plan.stages if request.pictures else (), request.pictures and request.command == "parse", request.force
        )
    return Outcome(
        job.without_content(),
        encode(view.document) if request.stream else b"",
        _summary(view.document),
        tuple(view.document.warnings),
    )


def _view(job: Job, document: Document) -> View:
    return open_view(document, partial(stored_maps, [_target(job), *([Folder(job.home)] if job.home else [])]))


def _render(request: Request, job: Job, document: Document) -> Outcome:
    """Without its image, a document is drawn over its own synthesis, and pictures drawn over the image are left as they are."""
    view, folder, warnings = _view(job, document), _target(job), []
    products = available((OVERVIEW if len(document.stages) > 1 else {}) | PICTURES, document, document.stages)
    try:
        view.image  # noqa: B018
    except InputError as error:
        from imparse.render.synthesis import stand_in

        warnings.append(f"{error}; the pictures are drawn from the document alone")
        products = {name: p for name, p in products.items() if "synthesis" in name or not folder.holds(name, p.key(document))}
        products = {name: dataclasses.replace(p, over_image="synthesis" in name) for name, p in products.items()}
        view = stand_in(view)
        if view.document.depth is None:
            products.pop("depth.png", None)
    save_products(view, folder, products, request.force)
    return Outcome(job.without_content(), encode(document) if request.stream else b"", ", ".join(products), tuple(warnings))


def _export(request: Request, job: Job, document: Document) -> Outcome:
    from imparse.export.collection import share_of

    view, folder = _view(job, document), _target(job)
    products = exports(document, request.form) if request.form in EXPORTS else {}
    share = share_of(view, request.form, folder.path, _summary(document))
    if products:
        save_products(view, folder, products, request.force)
    return Outcome(
        job.without_content(), encode(document) if request.stream else b"", ", ".join(products) or "exported", share=share
    )


def _summary(document: Document) -> str:
    kinds = [item.kind for item in document.objects or []]
    counts = {
        "stroke": document.sketch and len(document.sketch.strokes),
        "region": document.regions and len(document.regions),
        "face": document.objects is not None and kinds.count("face"),
        "text line": document.objects is not None and kinds.count("text"),
        "curve": document.curves and len(document.curves.curves),
        "surface": document.layers and len(document.layers.surfaces),
    }
    words = [f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if type(count) is int]
    return ", ".join(words + ([f"depth from {document.depth.source}"] if document.depth else []))
