import os
import stat

import pytest

from title_lsp.system.files import write_atomically


def test_atomic_write_makes_a_private_file_and_keeps_the_mode_of_an_old_one(project):
    path = project / "notes"
    write_atomically(path, [b"one", b"two"])
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"onetwo", 0o600)
    path.chmod(0o640)
    os.utime(path, (1000, 1000))
    write_atomically(path, b"three", keep_mtime=True)
    assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_mtime) == (0o640, 1000)
    assert path.read_bytes() == b"three"


def test_atomic_write_that_is_cancelled_leaves_the_old_file_and_no_draft(project):
    (project / "notes").write_bytes(b"old")
    with pytest.raises(ZeroDivisionError):
        write_atomically(project / "notes", b"new", check=lambda: 1 / 0)
    assert [path.read_bytes() for path in project.iterdir()] == [b"old"]
