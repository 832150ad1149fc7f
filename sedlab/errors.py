"""The one exception that means "your input, not our bug"."""


class SedlabError(ValueError):
    """Bad input. The message is one line that names the file or setting, and the cause."""


def one_line(error: BaseException) -> str:
    """What to tell a user about any error. Only a bug is named by its type."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    else:
        text = str(error) if isinstance(error, SedlabError) else f"{type(error).__name__}: {error}"
    return printable(" ".join(text.splitlines()))


def printable(text: str) -> str:
    """Without the control characters by which a stranger's text could steer a terminal."""
    return "".join(letter if letter.isprintable() or letter in "\n\t" else "?" for letter in text)
