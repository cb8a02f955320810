"""Errors that the user can put right. Commands print them without a traceback."""


class PhoneloopError(Exception):
    """Its message names the file, the cause and the remedy."""


class AudioError(PhoneloopError):
    """One recording is unusable. The others can go on."""

    reason = "damaged"  # as tables of skipped recordings give it


class NoSpeechError(AudioError):
    """The recording is not damaged, but nobody speaks in it."""

    reason = "no_speech"


class TranscriptError(AudioError):
    """The recording has no transcript, or one that cannot be aligned with it."""

    reason = "transcript"
