"""Training's events, for a person at a terminal."""

import sys
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.protocol.stdio import Remarks, printable


class Terminal:
    def __init__(self, model: Path) -> None:
        self._model, self._remarks, self._forecast = model, Remarks(), ""
        self._console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._bar = Progress(
            TextColumn("{task.description:<24}"),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            redirect_stderr=False,
        )
        self._task = self._bar.add_task("", total=1.0)
        if self._console.is_terminal:
            self._bar.start()

    def show(self, event: Message) -> None:
        match event["type"]:
            case "progress":
                self._bar.update(self._task, completed=event["fraction"], description=event["message"])
            case "warning":
                # Lines on stderr would tear the bar, and it takes only so much.
                beside_the_bar = self._console.is_terminal and sys.stderr.isatty()
                if beside_the_bar or not self._remarks.add(event["message"]):
                    self._print(event["message"], "yellow")
            case "forecast":
                self._forecast = event["message"]
            case "done":
                self._close()
                self._print(event["message"])
                if self._forecast:
                    self._print(self._forecast)
                if event["model"]:
                    self._print(f"Model {event['model']} is in {self._model}.")
            case "error":
                self._close()

    def _print(self, line: str, style: str | None = None) -> None:
        with suppress(OSError):
            self._console.print(printable(line), style=style)

    def _close(self) -> None:
        if self._console.is_terminal:
            self._bar.stop()
