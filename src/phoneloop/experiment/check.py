"""`phoneloop check` on a configuration."""

import tempfile
from itertools import chain
from pathlib import Path

from phoneloop.corpus.check import Findings
from phoneloop.corpus.utterance import Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config import Config
from phoneloop.experiment.data import load_data
from phoneloop.experiment.inspection import Inspector
from phoneloop.experiment.plan import make_plan
from phoneloop.experiment.preflight import job_faults
from phoneloop.experiment.shards import Shards
from phoneloop.pipeline.speech import Speech, speech_check
from phoneloop.steps.cache import Cache
from phoneloop.steps.outside import Import


def check_experiment(config: Config, deep: bool) -> tuple[dict[str, list[Utterance]], Findings]:
    """The utterances of each set, and all that would stop the run or be left out of it."""
    data = load_data(config, inspector := Inspector())
    if deep:
        known = {item.utterance.source for item in chain(*data.sets().values()) if item.transcribed}
        inspector = Inspector(deep=speech_check(Speech(config.speech_detection), known))
        data = load_data(config, inspector)
    with tempfile.TemporaryDirectory() as empty:
        shards = Shards(Cache(Path(empty), None), chain(*data.sets().values()), 1, 1, ())
        try:
            plan = make_plan(config.model_copy(update={"most_left_out": 1}), data, shards)
            for step in {step.key: step for step in plan.find(Import)}.values():
                faults = {own.get("fault") for _, own in step.records(step.utterances.rows)}
                # Only decoding shows whether an utterance with no entry holds speech.
                (inspector.errors if deep else inspector.warnings).extend(filter(None, faults))
        except (PhoneloopError, OSError) as error:
            inspector.errors.append(str(error))
    sets = {name: [item.utterance for item in own] for name, own in data.sets().items()}
    inspector.errors += job_faults(config, sets)
    return sets, inspector
