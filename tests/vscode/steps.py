def use_tool(session, name, **args):
    """Adds a tool call to a Qwen Code session."""
    call = {"functionCall": {"name": name, "args": args}}
    session.add("assistant", message={"role": "model", "parts": [call]})
