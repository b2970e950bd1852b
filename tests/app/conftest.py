import pytest

from tests.support.library import Shelf


@pytest.fixture
def shelf(project):
    return Shelf(project)
