import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from phoneloop.acoustic.folder import SHIPPED
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.synthetic import synthesize
from phoneloop.features.front_end import extract
from phoneloop.features.settings import FrontEnd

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
    segments = extract(utterance.source, FrontEnd(), detection="energy")  # it has no weights
    return np.concatenate([segment.features for segment in segments])[:3000]
