"""What Kaldi calls the lang directory: phones, topology and lexicon, and the flat start."""

import math
from collections.abc import Sequence
from pathlib import Path

from phoneloop.acoustic.folder import GARBAGE, MOST_PHONES, PHONES, SILENCE, TREE
from phoneloop.errors import PhoneloopError
from phoneloop.files import atomic, write_bytes, write_text
from phoneloop.kaldi import programs

Pronunciations = tuple[tuple[str, ...], ...]
LEXICON, FLAT = "L.fst", "flat.mdl"
STATES = 3
SILENCE_PROBABILITY = 0.5  # before, between and after words


def phone_ids(words: Sequence[Pronunciations]) -> dict[str, int]:
    used = {phone for variants in words for variant in variants for phone in variant}
    ids = {phone: i for i, phone in enumerate(["<eps>", SILENCE, *sorted(used - {SILENCE})])}
    if len(ids) > MOST_PHONES:
        raise PhoneloopError(f"The lexicon has {len(ids)} phones. The limit is {MOST_PHONES}.")
    return ids


def write_lang(folder: Path, words: Sequence[Pronunciations], dimension: int, model: Path) -> None:
    """Word i of `words` has the id i + 1. A word with no pronunciation is garbage."""
    words = [variants or ((GARBAGE,),) for variants in words]
    ids = phone_ids(words)
    write_text(folder / PHONES, "".join(f"{phone} {i}\n" for phone, i in ids.items()))
    lexicon = programs.run("fstcompile", stdin=_lexicon(words, ids).encode()).stdout
    lexicon = programs.run("fstarcsort", "--sort_type=olabel", stdin=lexicon).stdout
    write_bytes(folder / LEXICON, lexicon)
    with atomic(model) as flat, atomic(folder / TREE) as tree:
        stdin = topology(len(ids) - 1).encode()
        programs.run("gmm-init-mono", "-", str(dimension), flat, tree, stdin=stdin)


def topology(phones: int) -> str:
    states = "".join(
        f"<State> {s} <PdfClass> {s} <Transition> {s} 0.75 <Transition> {s + 1} 0.25 </State>\n"
        for s in range(STATES)
    )
    members = " ".join(map(str, range(1, phones + 1)))
    return (
        f"<Topology>\n<TopologyEntry>\n<ForPhones> {members} </ForPhones>\n{states}"
        f"<State> {STATES} </State>\n</TopologyEntry>\n</Topology>\n"
    )


def _lexicon(words: Sequence[Pronunciations], ids: dict[str, int]) -> str:
    """A transducer from phones to words, in OpenFst's text form."""
    start, between, silence, state = 0, 1, 2, 3
    choices = {between: -math.log1p(-SILENCE_PROBABILITY), silence: -math.log(SILENCE_PROBABILITY)}
    arcs = [(start, target, 0, 0, cost) for target, cost in choices.items()]
    arcs.append((silence, between, ids[SILENCE], 0, 0))
    for word, variants in enumerate(words, start=1):
        for *phones, last in variants:
            source, label = between, word
            for phone in phones:
                arcs.append((source, state, ids[phone], label, 0))
                source, label, state = state, 0, state + 1
            arcs += [(source, target, ids[last], label, cost) for target, cost in choices.items()]
    return "".join(" ".join(map(str, arc)) + "\n" for arc in arcs) + f"{between}\n"
