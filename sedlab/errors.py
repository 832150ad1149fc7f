"""The one exception that means "your input, not our bug"."""


class SedlabError(ValueError):
    """Bad input. The message is one line that names the file or setting, and the cause."""
