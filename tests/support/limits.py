"""Commands that start the server under real limits of the system."""

import os
import subprocess

import pytest


def unprivileged(*command):
    """Root ignores permissions, unless it gives up that power."""
    drop = ("setpriv", "--bounding-set=-dac_override,-dac_read_search")
    return (*drop, *command) if os.geteuid() == 0 else command


def in_own_namespace(setup):
    """Runs a shell line as root of a private user and mount namespace, then the server."""
    unshare = ("unshare", "--map-root-user", "--mount")
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no user namespaces")
    return (*unshare, "sh", "-c", f"{setup} && exec title-lsp")


def with_memory_cap(megabytes):
    """The cap is on written memory, since threads reserve far more than they use."""
    return ("prlimit", f"--data={megabytes * 2**20}", "--stack=1048576", "title-lsp")
