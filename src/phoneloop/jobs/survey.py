from collections import defaultdict
from typing import Any

from phoneloop.errors import AudioError, NoSpeechError, PhoneloopError
from phoneloop.experiment.left_out import refuse_too_many
from phoneloop.files import digest, read_json, write_json


def survey(data: str, settings: dict[str, Any], indexes: list[str], found: str) -> None:
    """Join what the check of the headers found with what decoding the audio did."""
    outcomes: dict[str, dict[str, str]] = {}
    for index in indexes:
        outcomes |= read_json(index)
    left_out, content, usable = [], [], defaultdict(list)
    for name, rows in read_json(data).items():
        faults = {}
        for row in rows:
            outcome = outcomes.get(row["key"], {})
            if fault := row["fault"] or outcome.get("error"):
                reason = outcome.get("reason", AudioError.reason)
                left_out.append([name, row["id"], row["path"], fault, reason])
                if (name, reason) != ("archive", NoSpeechError.reason):  # archives hold many
                    faults[row["id"]] = fault
            else:
                usable[name, row["language"]].append(row)
                content.append([name, row["labels"], outcome.get("digest")])
        refuse_too_many(name, list(faults.values()), len(rows), settings["most_left_out"])
    data_digest = digest(sorted(content))
    if settings["data_digest"] not in ("", data_digest):
        raise PhoneloopError(
            f"The data has the digest {data_digest}, and the recorded run had "
            f"{settings['data_digest']}. Restore the audio and labels, or remove data_digest."
        )
    amounts = [
        [
            *group,
            len(rows),
            len({row["speaker"] for row in rows} - {""}),
            f"{sum(row['seconds'] for row in rows) / 3600:.4f}",
        ]
        for group, rows in sorted(usable.items())
    ]
    write_json(found, {"left_out": left_out, "data": amounts, "data_digest": data_digest})
