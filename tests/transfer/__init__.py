import pytest

pytest.register_assert_rewrite("tests.transfer.export_contract")
