import os
import plistlib
import shutil
import signal
import sys
from pathlib import Path

import psutil
import pytest

from sayso import Node
from tests.support import free_port, held, until

ODD = "a b %h $HOME ${HOME} \"c\" 'd' \\n ; é\nExecStartPre=x\\"
INSTALL, REMOVE = ("service", "install"), ("service", "remove")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="launchd is never run")


def written(user):
    return [each for each in user.glob("[.L]*/**/*") if not each.is_dir()]


@pytest.mark.slow
def test_a_node_stays_connected_through_a_crash_and_a_reboot(systemd, make_node, cli, user):
    hub, lab = make_node("hub"), make_node("lab")
    endpoint = f"127.0.0.1:{free_port()}"
    assert endpoint in cli(hub.home, *INSTALL, "--", "--listen", endpoint).out
    lab.join(hub.invite().ticket)
    hub.trust("lab")
    service = cli.json(lab.home, *INSTALL)["service"]
    assert (lab.status().serving, lab.status().listening) == (True, None)

    def arrives(subject):
        lab.claim(subject, "p", "v")
        until(lambda: held(hub, subject), f"the claim about {subject}")

    arrives("start")
    os.kill(systemd.pid(service), signal.SIGKILL)
    arrives("crash")
    systemd.cut_power()
    systemd.boot()
    arrives("reboot")

    for node in (hub, lab):
        assert cli.json(node.home, *REMOVE)["removed"]
        assert not node.status().serving
    assert written(user) == []
    assert "sayso" not in systemd.ask("list-units", "--all")
    assert "nothing was removed" in cli(lab.home, *REMOVE).out


@pytest.mark.slow
def test_odd_paths_stay_text_and_repeating_is_safe(systemd, cli, tmp_path, monkeypatch, user):
    (odd := tmp_path / ODD).mkdir()
    (odd / "python").symlink_to(sys.prefix)
    Node.init(odd / "home", name="odd").close()
    monkeypatch.chdir(odd)
    monkeypatch.setenv("SAYSO_CACHE", "cache")
    monkeypatch.setattr(sys, "executable", str(odd / "python" / "bin" / "python"))
    first = cli.json("home", *INSTALL)
    assert cli.json(odd / "home", *INSTALL) == first
    server = psutil.Process(systemd.pid(first["service"]))
    assert server.cmdline() == first["command"]
    assert server.cmdline()[-3:] == ["--home", str(odd / "home"), "serve"]
    assert server.environ()["SAYSO_CACHE"] == str(odd / "cache")
    shutil.rmtree("home")
    assert cli.json("home", *REMOVE)["removed"]
    assert (server.is_running(), written(user)) == (False, [])


@pytest.mark.slow
def test_a_failed_install_leaves_things_as_they_were(systemd, make_node, serve, cli, user):
    other, lab = make_node("other"), make_node("lab")
    taken = serve(other.home, "--listen", "127.0.0.1:0").endpoint
    assert cli.json(other.home, *INSTALL, status=1)["code"] == "already-serving"
    assert "in use" in cli(lab.home, *INSTALL, "--", "--listen", taken, status=1).err
    assert "journalctl" in cli(lab.home, *INSTALL, "--", "--http", taken, status=1).err
    assert written(user) == []
    good = cli.json(lab.home, *INSTALL)
    assert cli.json(lab.home, *INSTALL, "--", "--http", taken, status=1)["code"] == "service-failed"
    assert Path(good["file"]).read_text() == good["text"]
    assert systemd.ask("is-enabled", good["service"]) == "enabled"
    until(lambda: lab.status().serving, "the earlier service")


@pytest.mark.slow
def test_without_a_manager_nothing_is_written(node, cli, user):
    assert cli.json(node.home, *INSTALL, status=1)["code"] == "no-service-manager"
    assert not cli.json(node.home, *REMOVE)["removed"]
    assert list(user.iterdir()) == []


def test_print_shows_only_the_unit(node, cli, user):
    # `make quick` fails this test if it starts any process.
    printed = cli(node.home, *INSTALL, "--print")
    assert f"--home {node.home} serve\n" in printed.out
    assert printed.out.endswith("WantedBy=default.target\n")
    assert list(user.iterdir()) == []


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("service install --role agent", "operator-only"),
        ("service remove --role agent", "operator-only"),
        ("service install --home nowhere", "no-node"),
        ("service install -- --lisen 127.0.0.1:1", "usage"),
        ("service install -- --home other", "usage"),
        ("service install -- --listen nonsense", "bad-endpoint"),
        ("service install -- --websocket nonsense", "bad-endpoint"),
    ],
)
def test_refusals(line, code, node, cli, user):
    assert cli.json(node.home, *line.split(), status=1 + (code == "usage"))["code"] == code
    assert list(user.iterdir()) == []


def test_a_hub_is_not_turned_into_a_node_by_accident(node, cli):
    with node.serving(router_only=True):
        pass
    assert "--router-only" in cli(node.home, *INSTALL, "--print", status=1).err
    assert "serve --router-only" in cli(node.home, *INSTALL, "--print", "--", "--router-only").out


def test_the_launchd_agent_holds_its_paths_as_they_are(cli, tmp_path, monkeypatch):
    for name in (ODD + "<&>", "a\rb"):
        Node.init(tmp_path / name, name="odd").close()
    cli(tmp_path / "a\rb", *INSTALL, "--print")  # Loads the modules for this platform first.
    monkeypatch.setattr(sys, "platform", "darwin")
    found = cli.json(tmp_path / (ODD + "<&>"), *INSTALL, "--print", "--", "--http", "7451")
    agent = plistlib.loads(found["text"].encode())
    assert agent["ProgramArguments"][-4:] == [f"{tmp_path}/{ODD}<&>", "serve", "--http", "7451"]
    assert agent["EnvironmentVariables"]["SAYSO_CACHE"] == os.environ["SAYSO_CACHE"]
    assert found["file"].endswith(f"/Library/LaunchAgents/{agent['Label']}.plist")
    assert "control character" in cli(tmp_path / "a\rb", *INSTALL, "--print", status=1).err
    monkeypatch.setattr(sys, "platform", "freebsd14")
    assert cli.json(tmp_path / "a\rb", *INSTALL, status=1)["code"] == "no-service-manager"


@pytest.mark.slow
def test_the_service_keeps_the_proxy_and_does_not_show_its_password(
    systemd, node, cli, monkeypatch
):
    proxy = f"http://ann:hunter%32@127.0.0.1:{free_port()}"
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    monkeypatch.setenv("NO_PROXY", ".example.org")
    shown = cli(node.home, *INSTALL, "--print")
    assert "http://***@127.0.0.1" in shown.out and "hunter" not in shown.out + shown.err
    result = cli.json(node.home, *INSTALL, "--", "--websocket", "127.0.0.1:0")
    assert "hunter" not in str(result) and node.status().websocket
    variables = psutil.Process(systemd.pid(result["service"])).environ()
    assert (variables["https_proxy"], variables["no_proxy"]) == (proxy, ".example.org")
    assert Path(result["file"]).stat().st_mode & 0o077 == 0
