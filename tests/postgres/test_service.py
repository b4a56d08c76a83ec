"""`sayso service install`, for a replica."""

from pathlib import Path

from tests.node.interfaces.service.conftest import systemd, user  # noqa: F401
from tests.postgres.looking import ask
from tests.support import until


def test_a_service_runs_a_replica_beside_another_with_the_password_in_pgpass(
    hub,
    url,
    postgres,
    cli,
    serving,
    systemd,  # noqa: F811
    user,  # noqa: F811
    monkeypatch,
):
    (passwords := user / ".pgpass").write_text(f"*:*:*:*:{postgres.password}\n")
    passwords.chmod(0o600)
    monkeypatch.setenv("SAYSO_DATABASE", url)
    assert cli.json(hub.home, "service", "install", status=1)["code"] == "bad-database"
    assert not systemd.units.exists()

    serving(hub)
    monkeypatch.setenv("SAYSO_DATABASE", bare := url.replace(f":{postgres.password}@", "@"))
    installed = cli.json(hub.home, "service", "install")
    unit = Path(installed["file"]).read_text()
    assert bare in unit and postgres.password not in unit
    until(lambda: len(ask(url, "SELECT id FROM replicas")) == 2, "both replicas")
    assert cli.json(hub.home, "service", "remove")["removed"]
    assert len(ask(url, "SELECT id FROM replicas")) == 1
