"""The table of methods. The server dispatches by it, and the JSON Schema is generated from it."""

from typing import NamedTuple

from title_lsp.protocol import params, results

VERSION = 1


class Method(NamedTuple):
    handler: str
    """The name of its method in `lsp.handlers.Handlers`."""
    params: type[params.Params]
    result: type


REQUESTS = {
    "session/turn": Method("turn", params.TurnParams, results.TurnResult),
    "session/rename": Method("rename", params.RenameParams, results.RenameResult),
    "session/list": Method("list_sessions", params.ListParams, results.ListResult),
    "session/search": Method("search", params.SearchParams, results.ListResult),
    "session/matches": Method("matches", params.MatchesParams, results.MatchesResult),
    "session/blame": Method("blame", params.BlameParams, results.BlameResult),
    "session/recap": Method("recap", params.FilterParams, results.RecapResult),
    "session/get": Method("get", params.SessionParams, results.SessionRow),
    "session/read": Method("read", params.ReadParams, results.ReadResult),
    "session/history": Method("history", params.SessionParams, results.HistoryResult),
    "session/undo": Method("undo", params.UndoParams, results.UndoResult),
    "session/redo": Method("redo", params.RedoParams, results.UndoResult),
    "session/mark": Method("mark", params.MarkParams, results.MarkResult),
    "session/markAll": Method("mark_all", params.MarkAllParams, results.MarkAllResult),
    "session/export": Method("export", params.ExportParams, results.ExportResult),
    "session/resume": Method("resume", params.ResumeParams, results.ResumeResult),
    "session/continue": Method("continue_in", params.ContinueParams, results.ResumeResult),
    "session/close": Method("close", params.SessionParams, results.CloseResult),
    "session/fastModel": Method("model", params.NoParams, results.ModelResult),
    "session/describe": Method("describe", params.NoParams, results.DescribeResult),
    "session/tryModel": Method("try_model", params.TrialParams, results.TrialResult),
    "session/setModel": Method("set_model", params.SetModelParams, results.ModelResult),
    "session/declineOffer": Method("decline_offer", params.NoParams, results.Empty),
}
COMMANDS = {
    "title-lsp.rename": REQUESTS["session/rename"],
    "title-lsp.renameAuto": Method("rename_auto", params.SessionParams, results.RenameResult),
    "title-lsp.list": REQUESTS["session/list"],
    "title-lsp.titleAll": Method("title_all", params.TitleAllParams, results.TitleAllResult),
}

# What the server sends: the params, and the client's result if it is a request.
TO_CLIENT: dict[str, tuple[type, type | None]] = {
    "session/complete": (results.CompleteParams, results.CompleteResult),
    "session/titleChanged": (results.TitleChanged, None),
    "session/listChanged": (results.Empty, None),
}
