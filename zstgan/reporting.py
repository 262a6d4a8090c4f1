"""The interface through which long tasks report messages and progress."""


class Reporter:
    """Silent. The command line subclasses it to draw on the terminal."""

    def say(self, message: str) -> None:
        """Reports a message that should stay in the output."""

    def progress(
        self, task: str, fraction: float, *, seconds_left: float | None = None, detail: str = ""
    ) -> None:
        """`task` is `fraction` done. Without `seconds_left`, the time is estimated from the pace."""


SILENT = Reporter()
