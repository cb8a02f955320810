"""faster-whisper's language detector in 8 bits on one thread, as its users call it.

Arguments: a converted model, a JSON file for the probabilities, and the audio files.
"""

import json
import sys
from pathlib import Path

from faster_whisper import WhisperModel

from phoneloop.corpus.audio import read  # faster-whisper's own reader fails on PyAV 19
from phoneloop.corpus.utterance import Source

folder, out, *paths = sys.argv[1:]
model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=1)
found = [dict(model.detect_language(read(Source(path), 16000))[2]) for path in paths]
Path(out).write_text(json.dumps(found))
