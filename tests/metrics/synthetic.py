"""Keys and scores with known properties."""

import numpy as np
from scipy.special import logsumexp
from sklearn.metrics import roc_curve

from phoneloop.corpus.key import label_table
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.metrics.evaluation import Evaluation
from phoneloop.metrics.key import Key
from phoneloop.metrics.scores import Scores


def make_key(languages, speakers=8, each=4, durations=("",)):
    """`speakers` a language, who say `each` utterances."""
    return [
        Utterance(
            f"u{number:02}-{speaker:03}-{take:02}",
            Source("/absent.wav"),
            language,
            speaker=f"s{number}-{speaker}",
            nominal_duration=durations[take % len(durations)],
        )
        for number, language in enumerate(languages)
        for speaker in range(speakers)
        for take in range(each)
    ]


def make_scores(key, separation=2.0, seed=0, speaker_share=0.0):
    """Calibrated scores. `speaker_share` of the noise's variance is the same for a speaker."""
    random = np.random.default_rng(seed)
    languages, truth = np.unique([u.language for u in key], return_inverse=True)
    _, speaker = np.unique([u.speaker for u in key], return_inverse=True)
    own, shared = random.normal(size=(2, len(key), len(languages)))
    noise = np.sqrt(1 - speaker_share) * own + np.sqrt(speaker_share) * shared[speaker]
    eye = np.eye(len(languages))
    likelihood = separation * (separation * eye[truth] + noise)
    others = logsumexp(likelihood[:, None, :], axis=2, b=(1 - eye) / (len(languages) - 1))
    return Scores([u.id for u in key], languages.tolist(), likelihood - others)


def fuse(first, second):
    return Scores(first.utterances, first.languages, (first.llr + second.llr) / 2)


def sklearn_eer(scores, is_target, weights=None):
    false_alarm, hit, _ = roc_curve(is_target, scores, sample_weight=weights)
    return 100 * np.interp(1, false_alarm + hit, false_alarm)


def evaluate(key, scores, open_set=False):
    return Evaluation(Key(label_table(key), open_set), scores)


def evaluate_rows(languages, rows, open_set=False):
    """From rows of (spoken language, one score for each of `languages`)."""
    key = [Utterance(f"u{n:03}", Source(""), row[0]) for n, row in enumerate(rows)]
    llr = np.array([row[1:] for row in rows], float)
    return evaluate(key, Scores([u.id for u in key], list(languages), llr), open_set)
