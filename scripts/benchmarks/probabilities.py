"""Calibration at 3 s and 30 s, whatever the training speech, and the open set.

Models train on three folds of commonvoice-14, and are tested on the other two. A long trial joins
clips of several speakers, which is easier than 30 s of one. Arguments go to `train`.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from common import CORPORA, PHONELOOP, process, row, scratch, write_audio

from phoneloop.corpus import audio
from phoneloop.corpus.manifest import write_manifest
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source, Utterance, by_language
from phoneloop.metrics.rows import read_rows

RATE = 16000
