import json
import re

import pytest
from commands import ROOT, phoneloop

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config import Config
from phoneloop.experiment.config_file import read_config


def read(tmp_path, text):
    (tmp_path / "config.yaml").write_bytes(text.encode())
    return read_config(tmp_path / "config.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sytems: A1", "line 2: sytems is no setting. Did you mean systems?"),
        ("Engine: exact", "Did you mean engine?"),
        (
            "decoder:\n  acustic_scale: 1",
            "line 3: decoder.acustic_scale is no setting. Did you mean decoder.acoustic_scale?",
        ),
        ("sample_rate: 8000", "Did you mean features.sample_rate?"),
        (
            "new_recognizers: {a: {data: b, gausians: 2}}",
            "Did you mean new_recognizers.NAME.gaussians?",
        ),
        ("decoder: {order: 9}", "line 2: decoder.order: Input should be less than or equal to 3"),
        ("systems: A9", "'A9' is no system. Choose from A1, A2"),
        ("train: twice", "line 2 gives train a second time"),
        ("chains: {C: {model: sat, steps: [mean]}}", "must start with cmllr"),
        ("systems: [A1", "not valid YAML"),
    ],
)
def test_a_fault_is_named_with_its_remedy(tmp_path, text, message):
    with pytest.raises(PhoneloopError, match=re.escape(message)):
        read(tmp_path, f"train: data\n{text}\n")


def test_labels_stay_text(tmp_path):
    config = read(
        tmp_path,
        "\ufefftrain: 2024\r\nlanguages: [no, 007, null, 1e3]\r\nopen_set: yes\r\ncache:\r\n",
    )
    assert config.languages == ["no", "007", "null", "1e3"]
    assert (config.train, config.open_set, config.cache) == ([str(tmp_path / "2024")], True, None)


def test_init_shows_the_true_defaults(tmp_path):
    phoneloop("init", tmp_path)
    assert "already" in phoneloop("init", tmp_path, fails=True).stderr
    text = (tmp_path / "config.yaml").read_text()
    assert all(re.search(rf"^(# )?{name}:", text, re.M) for name in Config.model_fields)
    plain = read_config(tmp_path / "config.yaml")
    with_required_keys = (
        r"# (new_recognizers|chains|outside|calibration|non_native|label):\n(#  .*\n)*"
    )
    body = re.sub(with_required_keys, "", text.split("\n", 2)[2])
    assert read(tmp_path, re.sub("^# ", "", body, flags=re.M)) == plain


@pytest.mark.parametrize("path", sorted((ROOT / "conf").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_shipped_configurations_are_valid(path):
    assert read_config(path).title


def test_the_json_schema_is_that_of_the_code():
    committed = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
    assert committed == Config.model_json_schema(), "run scripts/write-schema"


def test_check_takes_a_configuration(corpus, tmp_path):
    (tmp_path / "good.yaml").write_text(f"train: {corpus}\n")
    assert "training\tes\t15\t5\t" in phoneloop("check", tmp_path / "good.yaml").stdout
    (tmp_path / "bad.yaml").write_text(f"train: {corpus}\ntest: {corpus}\nrecognizers: nowhere\n")
    problems = phoneloop("check", tmp_path / "bad.yaml", fails=True).stderr
    assert "is in both" in problems and "nowhere is not a recognizer" in problems


def test_fused_recognizers_are_regularized_less_unless_told(tmp_path):
    def penalties(text):
        return read(tmp_path, f"train: x\n{text}").backend.penalties

    assert max(penalties("")) < max(penalties("recognizers: en"))
    assert penalties("backend: {regularization: [0.1, 0.3, 1, 3]}") == (0.1, 0.3, 1, 3)
