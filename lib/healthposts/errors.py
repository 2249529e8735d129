"""The errors that users can act on. They are shown as a message, without a traceback."""

import re

# Control characters but the tab and the new line, and those that reverse the direction of what follows.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class HealthpostsError(Exception):
    """A failure whose message says what to do about it."""


class InputError(HealthpostsError, ValueError):
    """Unusable input. The message names the file, the place and the cause."""


class MissingCorpusError(InputError):
    """A catalogue corpus that is not available. The message says how to get it."""


class InputWarning(UserWarning):
    """Input that was read, with something that its owner should know: rows left out, damaged ids."""


def printable(message: object) -> str:
    """A message with its control characters spelt out, so that text from a file cannot command the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(message))
