"""Times `phoneloop score` on a million trials, and on a million utterances.

The baseline reads the same two files with pandas, and takes each language's EER and Cllr from
llreval. It gives no Cavg and no intervals. Each side is a whole process with one BLAS thread.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

LANGUAGES = [f"lang{number:02}" for number in range(14)]
UTTERANCES_A_SPEAKER = 20

BASELINE = """
import sys
import numpy as np, pandas as pd
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr as measure

scores, key = (pd.read_csv(path, sep="\\t", index_col="utterance") for path in sys.argv[1:])
spoken = key.language.reindex(scores.index)
results = [measure(scores[c].to_numpy(), (spoken == c).to_numpy(int)) for c in scores]
eer, cllr, _ = np.mean(results, axis=0)
print(f"eer_hull\\tcllr\\n{100 * eer:.4f}\\t{cllr:.4f}")
"""
COMMANDS = {
    "pandas + llreval": [sys.executable, "-c", BASELINE],
    "phoneloop score": [sys.executable, "-c", "from phoneloop.cli import main; main()", "score"],
}


def write_files(scores: Path, key: Path, utterances: int) -> None:
    """Row by row, because a child's peak memory starts from this process's."""
    random = np.random.default_rng(0)
    with scores.open("w") as scores_file, key.open("w") as key_file:
        print("utterance", *LANGUAGES, sep="\t", file=scores_file)
        print("utterance", "language", "speaker", sep="\t", file=key_file)
        for number in random.permutation(utterances):
            name, speaker = f"utt{number:07}", number // UTTERANCES_A_SPEAKER
            spoken = speaker % len(LANGUAGES)
            llr = random.normal(-3, 2.5, len(LANGUAGES))
            llr[spoken] += 6
            print(name, "\t".join(f"{x:.4f}" for x in llr.tolist()), sep="\t", file=scores_file)
            print(name, LANGUAGES[spoken], f"spk{speaker}", sep="\t", file=key_file)


def measure(command: list[str]) -> list[str]:
    """CPU seconds, peak MiB, and the EER and Cllr that the command prints."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        header, values, *_ = (line.split("\t") for line in process.stdout.read().splitlines())
        usage = os.wait4(process.pid, 0)[2]
    row = dict(zip(header, values, strict=True))
    seconds = usage.ru_utime + usage.ru_stime
    return [f"{seconds:.2f}", f"{usage.ru_maxrss / 1024:.0f}", row["eer_hull"], row["cllr"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("utterances", type=int, nargs="*", default=[71_429, 1_000_000])
    sizes = parser.parse_args().utterances
    print("utterances\tscores\tprogram\tcpu_seconds\tpeak_mib\teer_hull\tcllr")
    for utterances in sizes:
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, "scores.tsv"), Path(folder, "key.tsv")]
            write_files(*files, utterances)
            for name, command in COMMANDS.items():
                figures = measure([*command, *map(str, files)])
                print(utterances, utterances * len(LANGUAGES), name, *figures, sep="\t", flush=True)


if __name__ == "__main__":
    main()
