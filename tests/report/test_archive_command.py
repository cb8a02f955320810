"""`identify --report`. The page itself is tested in a browser."""

import shutil

from commands import manifest_rows, phoneloop, rows


def test_the_page_comes_with_any_format_and_replaces_only_its_like(trained, unseen, tmp_path):
    shutil.copy(manifest_rows(unseen)[0]["path"], tmp_path / "good.wav")
    (tmp_path / "bad.wav").write_text("no audio")
    page, command = tmp_path / "new/page.html", ("identify", trained, "good.wav")
    failed = phoneloop(*command, "bad.wav", "--report", page, cwd=tmp_path, fails=True)
    assert {row["language"] for row in rows(failed.stdout) if row["end"]} == {"de"}
    assert "<bdi>de</bdi>" in page.read_text() and "bad.wav: not audio" in page.read_text()

    phoneloop(*command, "--report", page, "--format", "textgrid", cwd=tmp_path)
    assert 'href="../good.wav#t=' in page.read_text() and "bad.wav" not in page.read_text()

    refused = phoneloop(*command, "--report", "bad.wav", cwd=tmp_path, fails=True)
    assert "is there already" in refused.stderr and (tmp_path / "bad.wav").read_text() == "no audio"
