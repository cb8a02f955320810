"""Features to trigram counts: the engines beside stock Kaldi, with one model on one core.

Kaldi's side is gmm-latgen-faster and lattice-to-post, which is a floor for any counting.
"""

import os
import sys

from common import (
    ONE_CORE,
    PAPERS_LOOP,
    best,
    call,
    clips,
    describe_machine,
    features_of,
    row,
    scratch,
    stock_lattices,
)

from phoneloop.acoustic.folder import SHIPPED
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.decoding.settings import Decoder
from phoneloop.features.settings import FrontEnd
from phoneloop.kaldi import archives
from phoneloop.systems.definitions import TABLE_1, Decoding
from phoneloop.systems.passes import decode_systems

A1, ALL = [TABLE_1["A1"]], list(TABLE_1.values())
CASES = {
    "exact, A1": (A1, Decoding()),
    "exact, A1, the paper's loop": (A1, Decoding(decoder=PAPERS_LOOP)),
    "exact, A1, nothing skipped": (A1, Decoding(decoder=Decoder(skip=0))),
    "exact, all eight systems": (ALL, Decoding()),
    "lattice, A1, the paper's loop": (A1, Decoding("lattice", PAPERS_LOOP)),
}


def main(seconds: float = 600) -> None:
    os.sched_setaffinity(0, {ONE_CORE})
    describe_machine()
    recognizer = Recognizer.load(SHIPPED / "en")
    speech = features_of(clips(seconds, 8000), FrontEnd())
    print(f"# {len(speech)} utterances, {sum(map(len, speech)) / 100:.0f} s of speech")
    row("case", "cpu_seconds", "times_faster")
    with scratch() as folder:
        (folder / "feats.ark").write_bytes(
            archives.pack((f"u{i}", x) for i, x in enumerate(speech))
        )
        kaldi = best(lambda: stock_lattices(recognizer, folder)).cpu
        row("stock Kaldi, the paper's loop", kaldi, 1.0)
        same = stock_lattices(recognizer, folder, Decoder()).cpu
        row("stock Kaldi, the default loop", same, kaldi / same)
    for name, (systems, settings) in CASES.items():

        def decode(systems=systems, settings=settings) -> None:
            for start in range(0, len(speech), 16):
                decode_systems(recognizer, systems, settings, [[x] for x in speech[start:][:16]])

        ours = best(lambda: call(decode)).cpu
        row(name, ours, kaldi / ours)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
