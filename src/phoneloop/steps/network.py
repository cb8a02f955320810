"""Training the one network that a run's new neural recognizers share."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from phoneloop.acoustic.folder import NETWORK, SILENCE
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.acoustic.network import STATES, Inputs, Network
from phoneloop.batches import batches
from phoneloop.errors import PhoneloopError
from phoneloop.phonetics.words import Word
from phoneloop.pipeline.graph import Learnt, Node
from phoneloop.pipeline.network import NetworkScorer
from phoneloop.pipeline.network_inputs import NetworkInputs
from phoneloop.pipeline.stage import FrameScorer, Scores
from phoneloop.pipeline.stored import Stored
from phoneloop.steps.step import Job, Listing, Step
from phoneloop.training.alignments import BETWEEN_WORDS, WITHIN_WORD, align_words, check_spelling
from phoneloop.training.coverage import unknown_words
from phoneloop.training.lang import phone_ids
from phoneloop.training.network_start import Origin, discriminants, untrained
from phoneloop.training.settings import Schedule
from phoneloop.training.transcripts import Spelling, words_of

BATCH_FRAMES = 3000  # at most; a small corpus has smaller batches, and so more updates
LEAST_BATCHES = 150  # in an epoch
SAMPLE = 400  # segments for the inputs' scaling and for LDA
UNKNOWN = -100  # a frame's state, where its word has no pronunciation; PyTorch ignores it


@dataclass(frozen=True)
class Lesson(Node):
    """One recognizer's training speech."""

    label: str
    copies: tuple[Stored[Inputs], ...]  # the speech, then its perturbed copies
    teacher: Stored[Scores]  # the scores that give the first alignments
    transcripts: Listing
    spelling: Spelling
    lexicon_digest: str | None


class Place(NamedTuple):
    """Of a segment."""

    course: "Course"
    copy: int
    key: str
    number: int


@dataclass(frozen=True)
class FitNetwork(Step):
    lessons: tuple[Lesson, ...]
    start: FrameScorer
    given: NetworkInputs
    schedule: Schedule

    rule = "network"

    @property
    def weights(self) -> Learnt:
        return Learnt(f"networks/{self.key}.npz", self.key, self.path(NETWORK))

    @property
    def files(self) -> list[str]:
        stored: list[Stored] = [lesson.teacher for lesson in self.lessons]
        stored += [copy for lesson in self.lessons for copy in lesson.copies]
        return [file for own in stored for file in own.files]

    def run(self, job: Job) -> None:
        from phoneloop.training.network import Learner, learning_rate

        courses = list(map(Course, self.lessons))
        for course in courses:
            check_spelling(self.start.loop, course.words)
            course.align(self.start.loop, functools.partial(_taught, course.lesson))
        places = [place for course in courses for place in course.places()]
        sample = places[:: -(-len(places) // SAMPLE)]
        learner = Learner(self._untrained(courses, sample), job.threads)

        def network() -> Network:
            return learner.network({one.lesson.label: one.log_priors() for one in courses})

        total = sum(course.frames * len(course.lesson.copies) for course in courses)
        size = min(BATCH_FRAMES, total // LEAST_BATCHES)
        epochs, peak = self.schedule.epochs, self.schedule.learning_rate
        realigned = np.linspace(0, epochs, self.schedule.realignments + 2)[1:-1].round()
        random, done = np.random.default_rng(0), 0
        for epoch in range(epochs):
            for course in courses if epoch and epoch in realigned else ():
                course.realign(network())
            examples = (_example(places[i]) for i in random.permutation(len(places)))
            losses = []
            for batch in batches(examples, lambda example: len(example[1]), size):
                done += len(batch)
                losses.append(learner.step(batch, learning_rate(peak, done / epochs / len(places))))
            print(f"Epoch {epoch + 1}: cross-entropy {np.mean(losses):.3f}", flush=True)
        trained = network()
        axes = discriminants(_bottlenecks(trained, sample))
        replace(trained, discriminants=axes).save(self.weights.location)

    def _untrained(self, courses: Sequence["Course"], sample: Sequence[Place]) -> Network:
        origin = None
        if isinstance(start := self.start, NetworkScorer):
            origin = Origin(start.bottleneck.network, start.outputs, start.bottleneck.given.layers)
        phones = {course.lesson.label: course.phones for course in courses}
        inputs = [_example(place)[0] for place in sample]
        return untrained(inputs, self.given.layers, phones, origin)


class Course:
    """A lesson's transcripts, and the state of each frame of its utterances."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson, rows = lesson, lesson.transcripts.read()
        spoken = words_of(rows, lesson.spelling)
        unknown_words(spoken)
        self.words = [word for words in spoken for word in words]
        self.phones = list(phone_ids([word.pronunciations for word in self.words]))[1:]
        self._ids = {phone: i for i, phone in enumerate(self.phones)}
        self._transcripts = {
            row["key"]: (words, WITHIN_WORD / 2 if row["phones"] else BETWEEN_WORDS)
            for row, words in zip(rows, spoken, strict=True)
            if words and lesson.teacher.count(row["key"])
        }
        self.states: dict[str, np.ndarray] = {}  # by the frame's place in the utterance
        self.frames = 0

    def align(self, loop: PhoneLoop, scores: Callable[[str], list[tuple[np.ndarray, ...]]]) -> None:
        """`scores` gives an utterance's segments, each as its frames and their scores."""
        for key, (words, pause_cost) in self._transcripts.items():
            frames, matrix = map(np.concatenate, zip(*scores(key), strict=True))
            if (states := self._states(loop, matrix, words, pause_cost)) is not None:
                self.frames += 0 if key in self.states else len(frames)
                self.states[key] = np.full(frames[-1] + 1, UNKNOWN, np.int16)
                self.states[key][frames] = states
        if 2 * len(self.states) <= len(self._transcripts):
            raise PhoneloopError(
                f"Only {len(self.states)} of {len(self._transcripts)} transcripts are short enough "
                "for their audio. Check that each text belongs to its recording."
            )

    def realign(self, network: Network) -> None:
        outputs = network.outputs[self.lesson.label]

        def scores(key: str) -> Iterator[tuple[np.ndarray, ...]]:
            for segment, inputs in self.lesson.copies[0].items(key):
                log_posteriors = outputs.log_posteriors(network.bottleneck(inputs))
                yield segment.frames, 10 * (log_posteriors - outputs.log_priors)

        self.align(PhoneLoop.left_to_right(self.phones), lambda key: list(scores(key)))

    def places(self) -> Iterator[Place]:
        for copy, stored in enumerate(self.lesson.copies):
            for key in self.states:
                yield from (Place(self, copy, key, i) for i in range(stored.count(key)))

    def log_priors(self) -> np.ndarray:
        states = np.concatenate(list(self.states.values()))
        counts = np.bincount(states[states >= 0], minlength=STATES * len(self.phones)) + 1.0
        counts += counts.mean() / 20  # or a phone that was hardly heard would win everywhere
        return np.log(counts / counts.sum(), dtype=np.float32)

    def _states(
        self, loop: PhoneLoop, scores: np.ndarray, words: Sequence[Word], pause_cost: float
    ) -> np.ndarray | None:
        """A phone keeps the aligner's three states, or else is cut into equal thirds."""
        if not (found := align_words(loop, scores, words, [pause_cost] * len(words))):
            return None
        state_of = np.zeros(loop.pdfs.max() + 2, int)
        state_of[loop.state_pdfs()] = range(STATES)
        states = state_of[found.pdfs]
        phones = np.full(len(states), self._ids[SILENCE])
        for _, phone, first, last in found.spans:
            own = states[first : last + 1]
            if own[-1] != STATES - 1 or (np.diff(own) < 0).any():
                own[:] = np.arange(len(own)) * STATES // len(own)
            phones[first : last + 1] = self._ids.get(phone, -1)
        return np.where(phones < 0, UNKNOWN, STATES * phones + states)


def _taught(lesson: Lesson, key: str) -> list[tuple[np.ndarray, ...]]:
    return [(segment.frames, own.log_likelihoods) for segment, own in lesson.teacher.items(key)]


def _example(place: Place) -> tuple[Inputs, np.ndarray, str]:
    lesson = place.course.lesson
    segment, inputs = lesson.copies[place.copy].item(place.key, place.number)
    return inputs, place.course.states[place.key][segment.frames], lesson.label


def _bottlenecks(network: Network, sample: Sequence[Place]) -> Iterator[tuple[np.ndarray, ...]]:
    for inputs, states, label in map(_example, sample):
        known, offset = states >= 0, 1000 * list(network.outputs).index(label)
        yield network.bottleneck(inputs)[known], offset + states[known].astype(int)
