"""The picker's dialogs. Each gives None if the user presses Escape."""

from collections.abc import Mapping
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option


class Dialog(ModalScreen[str | None]):
    DEFAULT_CSS = """
    Dialog { align: center middle; background: transparent; }
    Dialog > Vertical { width: 94%; max-width: 100; height: auto; max-height: 100%;
        border: round ansi_default; padding: 0 1; background: ansi_default; }
    Dialog OptionList, Dialog VerticalScroll { height: auto; max-height: 75vh;
        background: ansi_default;
        scrollbar-size-vertical: 1; scrollbar-background: ansi_default; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "dismiss(None)", priority=True)
    ]
    KEYS = "Enter goes ahead, Esc goes back"

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Text(self._heading, "bold"))
            yield from self.body()
            yield Static(Text(self.KEYS, "dim"))

    def body(self) -> ComposeResult:
        return ()


class Confirm(Dialog):
    """Gives "yes"."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "dismiss('yes')")]

    def __init__(self, heading: str, details: str = "") -> None:
        super().__init__(heading)
        self._details = details

    def body(self) -> ComposeResult:
        return [Static(Text(self._details))] if self._details else []


class Question(Dialog):
    def __init__(self, heading: str, value: str = "") -> None:
        super().__init__(heading)
        self._value = value

    def body(self) -> ComposeResult:
        yield Input(self._value, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class Choice(Dialog):
    """Gives the key of one of the labels. Typing narrows the list."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "move(-1)"), Binding("down", "move(1)")]

    def __init__(self, heading: str, labels: Mapping[str, str]) -> None:
        super().__init__(heading)
        self._labels = labels
        self._options = OptionList(markup=False, compact=True)

    def body(self) -> ComposeResult:
        self._narrow("")
        yield Input(placeholder="Type to narrow the list", compact=True)
        yield self._options

    def action_move(self, step: int) -> None:
        (self._options.action_cursor_down if step > 0 else self._options.action_cursor_up)()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def on_input_submitted(self) -> None:
        self._options.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option.id)

    def _narrow(self, typed: str) -> None:
        self._options.set_options(
            Option(Text(label), key)
            for key, label in self._labels.items()
            if all(word in label.lower() for word in typed.lower().split())
        )
        self._options.action_first()


class Page(Dialog):
    KEYS = "Up and Down scroll, Esc goes back"

    def __init__(self, heading: str, content: RenderableType) -> None:
        super().__init__(heading)
        self._content = content

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(self._content))
