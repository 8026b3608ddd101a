"""Learning from several images at once: `learn` and `discover`, for the command and the API alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from imparse.document.codec import decode
from imparse.errors import InputError
from imparse.image import Image
from imparse.pipeline.running import open_view
from imparse.reading.formats import read_pixels
from imparse.results.learned import LearnedTemplate, check_name
from imparse.runtime.files import read_file
from imparse.settings import Settings

from .inputs import Found, jobs_of
from .jobs import Job

_LEAST_SIDE = 6  # pixels


def _image(job: Job) -> Image:
    if job.error:
        raise InputError(job.error)
    if job.document is not None:
        return Image.of(open_view(decode(job.document, job.home)).image.source, 0)
    return Image.of(read_pixels(read_file(job.path) if job.data is None else job.data)[0], 0)


def read_images(files: Iterable[Found]) -> Iterator[tuple[str, Image]]:
    """Each image at full size, with what messages call it. One that cannot be read ends it, since all bear on the result."""
    for job in (job for file in files for job in jobs_of(file, documents_only=False)):
        try:
            image = _image(job)
        except InputError as error:
            raise InputError(f"{job.label or job.path}: {error}") from None
        yield job.label or job.path, image


def learn(images: Iterable[tuple[str, Image]], name: str, settings: Settings) -> LearnedTemplate:
    from imparse.stages.templates.examples import crop_of
    from imparse.stages.templates.learning import learn_template

    check_name(name)
    crops = []
    for label, image in images:
        if min(image.opaque.any(axis).sum() for axis in (0, 1)) < _LEAST_SIDE:
            raise InputError(f"{label}: too little shows; an example needs {_LEAST_SIDE} pixels each way")
        if image.opaque.all() and (image.rgb == image.rgb[0, 0]).all():
            raise InputError(f"{label}: it is blank")
        crops.append(crop_of(image))
    if not crops:
        raise InputError("no examples given")
    return LearnedTemplate(learn_template(crops, name, settings.objects.templates, settings.features.source != "none"))


def discover(images: Iterable[tuple[str, Image]], settings: Settings) -> list[LearnedTemplate]:
    from imparse.stages.templates.discovery.stage import discover_templates

    found = discover_templates((image.exposed for _, image in images), settings.objects.templates)
    return [LearnedTemplate(learned) for learned in found]
