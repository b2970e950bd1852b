"""Tells a user what is sent where. Every front end shows these words."""

BATCH_SIZE = 20
NOTHING = (
    "Nothing leaves this machine. This choice adds nothing to a label: it only stores the "
    "sentence that an untitled session already shows."
)


def what_goes_to(place: str, *, in_batches: bool = False) -> str:
    batches = f" Titling all sessions sends up to {BATCH_SIZE} in each call." if in_batches else ""
    return (
        f"For each title, up to 1000 characters of what you and the assistant wrote go to {place}. "
        "Text that looks like a secret is masked first. Tool calls, their output and reasoning "
        f"are left out.{batches} If you ask to reword a search, the masked query is sent, with "
        "the names of the scripts that your sessions are written in."
    )
