"""Asks for a line of text, or for a yes."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static


class Question(ModalScreen[str | None]):
    """Gives the text, which is empty if none was asked for, or None on Escape."""

    DEFAULT_CSS = """
    Question { align: center middle; background: transparent; }
    Question > Vertical { width: 90%; max-width: 90; height: auto; border: round ansi_default;
        padding: 0 1; background: ansi_default; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "dismiss(None)", priority=True),
        Binding("enter", "agree"),
    ]

    def __init__(self, question: str, value: str | None = None) -> None:
        super().__init__()
        self._question, self._value = question, value

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Text(self._question, "bold"))
            if self._value is not None:
                yield Input(self._value, compact=True)
            yield Static(Text("Enter goes ahead, Esc goes back", "dim"))

    def action_agree(self) -> None:
        self.dismiss("")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)
