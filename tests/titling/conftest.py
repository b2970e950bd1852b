from tests.providers.conftest import ask

__all__ = ["ask"]
