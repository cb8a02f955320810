import os
from pathlib import Path

import numpy as np
import pytest
from commands import phoneloop
from hypothesis import settings
from stages import values

from phoneloop.acoustic.folder import SHIPPED
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.synthetic import synthesize
from phoneloop.pipeline.front_ends import FrontEnds
from phoneloop.pipeline.speech import Speech

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and sample files, where there is one."""
    folder = Path(os.environ.get("PHONELOOP_CORPORA", ROOT.parent / "shared/corpora")).parent
    if not (folder / "corpora").is_dir():
        pytest.skip("needs the real corpora")
    return folder


@pytest.fixture(scope="session")
def english():
    return Recognizer.load(SHIPPED / "en")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The manifest of a little synthetic speech: three languages, five speakers of each."""
    groups = [(language, language) for language in ("de", "en", "es")]
    return synthesize(tmp_path_factory.mktemp("corpus"), groups, speakers=5, utterances=3, words=8)


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """The features of 30 s from one synthetic speaker."""
    folder = tmp_path_factory.mktemp("speech")
    (utterance,) = read_corpus(
        synthesize(folder, [("en", "en")], speakers=1, utterances=1, words=110)
    )
    found = values(FrontEnds(Speech("energy")).mfcc, utterance.source)
    return np.concatenate([features for _, features in found])[:3000]


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    """Other speakers of the corpus's languages."""
    groups = [(language, language) for language in ("de", "en", "es")]
    folder = tmp_path_factory.mktemp("tests") / "unseen"
    return synthesize(folder, groups, speakers=2, utterances=2, words=12, seed=5)


@pytest.fixture(scope="session")
def minutes(tmp_path_factory):
    """A recording of over two minutes, as a test set."""
    folder = tmp_path_factory.mktemp("tests") / "minutes"
    return synthesize(folder, [("de", "de")], speakers=1, utterances=1, words=400, seed=6)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, corpus, unseen, minutes):
    """A run of two recognizers times three systems."""
    out = tmp_path_factory.mktemp("trained")
    recognizers = "--recognizer", "en", "--recognizer", "zh", "--test", minutes
    phoneloop(
        "train", corpus, "--test", unseen, *recognizers, "--systems", "a1,A3,B3", "--out", out
    )
    return out
