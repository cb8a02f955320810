"""`add_world`: the run's languages join those of the shipped model, and keep its calibration."""

import functools
from dataclasses import replace

from phoneloop.errors import PhoneloopError
from phoneloop.model.folder import from_json, read_model
from phoneloop.model.loading import MODELS, WORLD
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.front_ends import FrontEnds
from phoneloop.pipeline.identify import Identifier
from phoneloop.pipeline.whole import Pipeline
from phoneloop.steps.fuse import Fuse, Fusion


@functools.cache
def world() -> Pipeline:
    folder, description = read_model(MODELS / WORLD)
    return from_json(description["stages"], folder)


def _identifier() -> Identifier:
    return world().find(Identifier)[0]


def world_languages() -> list[str]:
    return _identifier().languages


def with_worlds_encoder(front_ends: FrontEnds) -> FrontEnds:
    own = world().find(Encoder)[0]
    if front_ends.encoder.digest != own.digest:
        raise PhoneloopError(f"add_world needs the encoder {own.source}. Leave the encoder out.")
    known = world_languages()
    # Whisper has no say on a new label. If that is one of its codes, it is of a language that
    # Whisper has hardly heard, or of another one.
    codes = (name if name in known else "" for name in sorted({*front_ends.languages, *known}))
    return replace(front_ends, taps=own.taps, languages=tuple(codes))


def on_top_of_world(fuse: Fuse) -> Fuse:
    ((_, systems, calibration),), classifiers = _identifier().terms, _identifier().classifiers
    own = {
        type(classifiers[i].embedder): (classifiers[i].weights, scale)
        for i, scale in zip(systems, calibration.scales, strict=True)
    }
    bases, scales = zip(*(own[type(backend.embedder)] for backend in fuse.backends), strict=True)
    backends = tuple(
        replace(backend, base=base, known=tuple(world_languages()))
        for backend, base in zip(fuse.backends, bases, strict=True)
    )
    default = Fusion("default", scales, unknown=calibration.unknown)
    return replace(fuse, backends=backends, rows=(default,), pairs=())
