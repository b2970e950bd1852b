import time

TIMEOUT = 90


def until(condition):
    """For what happens outside the page, which Playwright cannot wait on."""
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result


def expect(locator):
    """Playwright's `expect`, imported late so that the tests can be collected without it."""
    from playwright import sync_api

    sync_api.expect.set_options(timeout=TIMEOUT * 1000)
    return sync_api.expect(locator)
