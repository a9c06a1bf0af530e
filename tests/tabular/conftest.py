from tests.transfer.conftest import _receiver, target  # noqa: F401
