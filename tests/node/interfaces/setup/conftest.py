import pytest

from sayso.interfaces.setup import check


@pytest.fixture
def checked_user(tmp_path, monkeypatch):
    """An empty home folder, which is also the working folder."""
    home = tmp_path / "user"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("SAYSO_CACHE", str(tmp_path / "cache"))
    for each in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(each, raising=False)
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def user(checked_user, monkeypatch):
    """Here setup leaves out its check, which takes three processes and has tests of its own."""
    monkeypatch.setattr(check, "run", lambda *arguments, **options: [])
    return checked_user


@pytest.fixture
def setup(cli, user, tmp_path):
    def run(*arguments, home=tmp_path / "a node", **options):
        return cli.json(home, "setup", "--no-model", *arguments, **options)

    return run
