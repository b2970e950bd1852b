import socket
import subprocess

import pytest

from tests.real_agents.wire import respond


@pytest.fixture
def install(model, project):
    """Sets up a real CLI, given its class in `clis`."""
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "Use scripts/test --agents, which cuts off the network."
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main"], cwd=project, check=True)
    model.default = respond
    installed = []

    def set_up(kind):
        installed.append(agent := kind(model, project))
        return agent

    yield set_up
    for agent in installed:
        for terminal in agent.terminals:
            terminal.close()
