from django.core.management import call_command

from tests.support import REPOSITORY


def test_platform_is_no_package_so_the_standard_library_keeps_its_name():
    assert (REPOSITORY / "platform" / "headrace").is_dir()
    assert not (REPOSITORY / "platform" / "__init__.py").exists()


def test_no_migration_is_missing(stores, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out
