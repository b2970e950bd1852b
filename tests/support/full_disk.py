import resource
from contextlib import contextmanager


@contextmanager
def room_until(size):
    """As on a disk that fills: no file of this process grows past `size`."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
