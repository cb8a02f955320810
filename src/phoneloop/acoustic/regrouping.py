"""One phone set's scores as another's, by articulatory features."""

from collections.abc import Sequence

import numpy as np

from phoneloop.acoustic.folder import SILENCE
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.errors import PhoneloopError
from phoneloop.phonetics.narrow import nearest_phones

BORROWED = 0.3  # the share of a sound for a phone that is not its nearest
FAR = 1e-30  # of a frame's best likelihood: less is not told apart


def state_mixtures(source: PhoneLoop, phones: Sequence[str], absorb: bool = True) -> np.ndarray:
    """[source pdf, phone, state]: how far the pdf stands for that state.

    Each phone has its nearest in the source. With `absorb`, each of the source's phones also joins
    the nearest of `phones`, so that no sound is left without a name.
    """
    pdfs = dict(zip(source.phones, source.state_pdfs(), strict=True))
    members = np.zeros((source.pdfs.max() + 1, len(phones), 3), np.float32)
    own_names = {phone: nearest_phones(phone, tuple(phones)) for phone in pdfs}
    for p, phone in enumerate(phones):
        parts = (silence_of(source),) if phone == SILENCE else nearest_phones(phone, source.phones)
        for state, own in enumerate(np.array_split([i for part in parts for i in pdfs[part]], 3)):
            members[own.astype(int), p, state] = BORROWED if absorb else 1
    for phone, names in own_names.items():
        if absorb and len(names) == 1:
            members[pdfs[phone], phones.index(names[0]), range(3)] = 1
    return members


def mixed(log_likelihoods: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[frame, new pdf], each a mixture of the old pdfs with these weights [pdf, new pdf]."""
    best = log_likelihoods.max(axis=1, keepdims=True)
    shares = np.exp((log_likelihoods - best).clip(np.log(FAR)), dtype=np.float32)
    return np.log((shares @ weights).clip(FAR)) + best


def silence_of(loop: PhoneLoop) -> str:
    for phone in loop.phones:
        if phone.lower().partition("@")[0] == SILENCE:
            return phone
    raise PhoneloopError(f"The recognizer has no phone called {SILENCE}, which this needs.")
