"""`transcribe` with INTER+MLLR beside one pass of gmm-decode-faster with the same MultPR model.

Give the model/ folder of conf/non-native.yaml. Ours is a whole process from audio, with the
observer and three passes. Kaldi's starts from features.
"""

import sys
from pathlib import Path

import numpy as np
from common import (
    PHONELOOP,
    best,
    clips,
    describe_machine,
    features_of,
    process,
    row,
    scratch,
    write_audio,
)

import phoneloop
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.decoding.lattice import graph
from phoneloop.decoding.settings import Decoder
from phoneloop.kaldi import archives, programs
from phoneloop.training.lang import topology


def kaldi_model(joined: Recognizer, folder: Path) -> Recognizer:
    """A flat model of as many phones, with MultPR's Gaussians in place of its own."""
    phones = joined.loop.phones
    flat = "--binary=false", "-", "39", "-", "/dev/null"
    text = programs.run(
        "gmm-init-mono", *flat, stdin=topology(len(phones)).encode()
    ).stdout.decode()
    text = text.partition("<DiagGMM>")[0]
    for weights, means, variances in joined.si.mixtures():
        used = weights > 0
        fields = {"WEIGHTS": weights, "MEANS_INVVARS": means / variances, "INV_VARS": 1 / variances}
        text += "<DiagGMM> "
        for name, values in fields.items():
            lines = (" ".join(map(str, line)) for line in np.atleast_2d(values[used]))
            text += f"<{name}> [ " + "\n".join(lines) + " ]\n"
        text += "</DiagGMM>\n"
    programs.run("gmm-copy", "-", folder / "final.mdl", stdin=text.encode())
    (folder / "phones.txt").write_text("".join(f"{p} {i}\n" for i, p in enumerate(phones, start=1)))
    return Recognizer.load(folder)


def main(model: str = "runs/non-native/model", seconds: str = "1800") -> None:
    describe_machine()
    transcriber = phoneloop.load(model).pipeline.transcriber
    front_end = transcriber.front_end
    rate = front_end.describe()["sample_rate"]
    speech = clips(float(seconds), rate)
    with scratch() as folder:
        for i, clip in enumerate(speech):
            write_audio(folder / "audio" / f"{i}.wav", [clip], rate)
        features = features_of(speech, rate, front_end)
        (folder / "feats.ark").write_bytes(
            archives.pack((f"u{i}", x) for i, x in enumerate(features))
        )
        recognizer = kaldi_model(transcriber.models.joined, folder)
        (folder / "HCLG.fst").write_bytes(graph(recognizer.loop, Decoder()))
        tables = "final.mdl", "HCLG.fst", "ark:feats.ark", "ark:/dev/null"
        kaldi = best(
            lambda: process(
                programs.locate("gmm-decode-faster"), *tables, one_core=True, cwd=folder
            ),
            2,
        )
        print(f"# {len(speech)} files, {seconds} s, {len(recognizer.loop.phones)} phones")
        row("case", "cpu_seconds", "share_of_kaldi")
        row("gmm-decode-faster", kaldi.cpu, 1.0)
        ours = best(
            lambda: process(PHONELOOP, "transcribe", model, folder / "audio", one_core=True), 2
        )
        row("transcribe, INTER+MLLR", ours.cpu, ours.cpu / kaldi.cpu)


if __name__ == "__main__":
    main(*sys.argv[1:])
