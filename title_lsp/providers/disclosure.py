"""Tells a user what is sent where. Every front end shows these words."""

NOTHING = "Nothing leaves this machine."


def excerpt_goes_to(place: str, besides: str = "") -> str:
    return (
        f"For each title, up to 1000 characters of what you and the assistant wrote go to {place}. "
        "Text that looks like a secret is masked first. Tool calls, their output and reasoning "
        f"are left out. {besides}"
    ).rstrip()
