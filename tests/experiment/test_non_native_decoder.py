"""Non-native transcription takes the configuration's decoder."""

from dataclasses import replace

from commands import manifest_rows, write_rows

from phoneloop.acoustic.correspondence import nearest_by_ipa
from phoneloop.acoustic.folder import SHIPPED
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.decoding.settings import Decoder
from phoneloop.experiment.config_file import validate
from phoneloop.experiment.start import start
from phoneloop.model.folder import from_json, to_json
from phoneloop.steps.non_native import SYSTEMS


def test_every_system_follows_the_decoder_but_not_in_a_model_stored_without_one(
    corpus, unseen, speech, tmp_path
):
    tests = write_rows(tmp_path / "test.tsv", manifest_rows(unseen))
    recognizers = {"en": "en", "de": "multi"}
    settings = {"train": str(corpus), "test": str(tests), "decoder": {"insertion_penalty": 5}}
    settings["non_native"] = {"recognizers": recognizers, "min_seconds": 0}
    plan = start(validate(settings, tmp_path, "test"), tmp_path, 1, dry_run=True)
    planned = plan.model.pipeline.transcriber
    pairs = nearest_by_ipa({n: Recognizer.load(SHIPPED / own) for n, own in recognizers.items()})
    stages = to_json(
        replace(planned, correspondence=replace(planned.correspondence, value=tuple(pairs)))
    )
    new = from_json(stages, tmp_path).models
    del stages[-1]["decoder"]
    old = from_json(stages, tmp_path).models
    assert old.decoder == Decoder()

    def phones(models, system, penalty):
        features = speech[:500]
        scores = models.model.log_likelihoods(features)
        search = models.search(features, scores, {"en": 0.8, "de": 0.2}, system, "en")
        return next(search.decode([penalty])).phones

    assert phones(new, "MultPR", 0) == phones(old, "MultPR", 5)
    for system in SYSTEMS:
        assert len(phones(new, system, 0)) < len(phones(old, system, 0))
