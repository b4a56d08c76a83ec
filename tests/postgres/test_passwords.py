"""The database's password shows nowhere, whatever is done with its URL."""

import re
import subprocess
import sys

import pytest

from sayso import Node
from sayso.interfaces.cli import main
from sayso_router.errors import SaysoError
from tests.support import files_holding, free_port

# Neither end may show, since an error may cut an argument short or split it.
HEAD, TAIL = "Xq7head", "tail9Zk"
ODD = [*"@/?#:%&=,;[] '\"\\\né", "%00", "%ff", "%zz", "\udcff", "://"]


@pytest.fixture
def shown(capsys, tmp_path, monkeypatch):
    """Runs a command, checks all that it prints, and returns its status and the text."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, secrets=(HEAD, TAIL)):
        status = main(list(map(str, arguments)))
        text = "".join(capsys.readouterr())
        assert not any(each.lower() in text.lower() for each in secrets), (arguments, text)
        return status, text

    return run


def test_no_wrong_url_shows_it(postgres, shown, monkeypatch):
    place, secret = f"127.0.0.1:{postgres.port}", HEAD + TAIL
    urls = [
        f"postgresql://hub:{secret}@{place}/postgres",
        f"postgresql://nobody:{secret}@{place}/missing",
        f"postgresql://hub:{secret}@127.0.0.1:{free_port()}/hub",
        f"postgresql://hub:{secret}@127.0.0.1:99999/hub",
        f"postgresql://hub:{secret}@{place},{place}/hub",
        f"postgresql://hub:{secret}@a..b/hub",
        f"postgresql://hub:{secret}@[::1/hub",
        f"postgresql://hub:{secret}/hub",
        f"postgresql://hub:{secret}@{place}/hub?sslmode=nonsense",
        f"postgresql://hub:{secret}@{place}/hub?connect_timeout=soon",
        f"postgresql://hub:{secret}@{place}/hub?nonsense=1",
        *(f"postgresql://{place}/hub{each}password={secret}" for each in "?&; /#"),
        *(f"postgresql://{place}/hub?user=hub{each}password={secret}" for each in "&;?"),
        f"postgresql:/hub:{secret}@{place}/hub",
        f"postgresql+psycopg://hub:{secret}@{place}/hub",
        f"mysql://hub:{secret}@{place}/hub",
        f"host=127.0.0.1 port={postgres.port} password={secret}",
        *(f"postgresql://hub:{HEAD}{each}{TAIL}@{place}/hub" for each in ODD),
        *(f"postgresql://{place}/hub?password={HEAD}{each}{TAIL}" for each in ODD),
    ]
    for url in urls:
        status, text = shown("--json", "status", "--database", url)
        assert status == 1 and re.search('"code": "(bad-database|database-down)"', text), text
        with pytest.raises(SaysoError) as raised:
            Node(database=url)
        assert not re.search(f"{HEAD}|{TAIL}", str(raised.getrepr(style="native")))
    monkeypatch.setenv("SAYSO_DATABASE", urls[0])
    for command in ("doctor", "init --name hub", "move", "rebuild", "service install --print"):
        assert shown(*command.split())[0] == 1
    assert "password authentication failed" in shown("status")[1]


@pytest.mark.parametrize(
    "misplaced",
    [
        f"postgresql://u:{HEAD}{TAIL}@127.0.0.1:1/hub",
        f"postgres://u:{HEAD} {'long' * 20}{TAIL}@127.0.0.1:1/hub",
        f"postgresql://127.0.0.1:1/h?password={HEAD}{TAIL}",
        f"host=127.0.0.1 password={HEAD}{TAIL}",
    ],
)
def test_no_error_quotes_a_url_in_the_wrong_place(make_node, shown, misplaced, tmp_path):
    home = ["--home", make_node("ann").home]
    for line in (
        *("{}", "move {}", "status {}", "help {}", "--databse {} status", "status --databse={}"),
        *("serve --listen {}", "serve --http {}", "init --name {}", "join {}", "restore {}"),
        *("unpack {}", "verify {}", "log --limit {}", "status --role {}", "unlink {}", "erase {}"),
        *("status --as {}@", "send {} text", "key rotate --root {}", "grace --period {}"),
        *("service install --print -- --database {}", "status -- --database {}"),
        "status --database {0} {0}",
    ):
        assert shown(*home, *(each.format(misplaced) for each in line.split()))[0] != 0, line
    if "://" in misplaced:
        assert shown("--home", misplaced, "init", "--name", "hub")[0] == 2
    assert [each for each in tmp_path.rglob("*") if HEAD in str(each)] == []


def test_no_error_quotes_a_url_that_the_shell_has_cut_in_two(shown):
    halves = f"postgresql://u:{HEAD}", f"{TAIL}@127.0.0.1:1/hub"
    assert shown("status", "--database", *halves)[0] == 2
    assert shown("--database", *halves, "status")[0] == 2
    assert shown("status", f"--database={halves[0]}", halves[1])[0] == 2
    assert shown("status", "--database", "host=127.0.0.1", f"password={TAIL}")[0] == 2


def test_another_usage_error_is_still_named(shown):
    url = f"postgresql://u:{HEAD}@127.0.0.1:1/hub"
    assert "there is no option --nonsense" in shown("status", "--database", url, "--nonsense")[1]


@pytest.mark.parametrize("form", ["in front", "in the query"])
def test_a_right_password_works_and_is_kept_nowhere(postgres, shown, serve, tmp_path, form):
    user, home = form.replace(" ", "_"), tmp_path / "hub"
    postgres.add_user(user, password := f"{HEAD}@/?#:% é{TAIL}")
    postgres.administer(f"CREATE DATABASE {user} OWNER {user}")
    url = postgres.url(user, user, password)
    if form == "in the query":
        url = re.sub(r"//(\w+):(.*)@(.*)", r"//\3?user=\1&password=\2", url)
    where = ["--home", home, "--database", url]
    for command in ("init --name hub", "status", "doctor --offline", "token create x", "compact"):
        assert shown(*where, *command.split())[0] == 0
        shown(*where, "--json", *command.split())
    assert f"127.0.0.1:{postgres.port}/{user}" in shown("--home", home, "status")[1]
    status, text = shown(*where, "service", "install", "--print")
    assert status == 1 and "~/.pgpass" in text

    server = serve(home, "--database", url, "--log-format", "json")
    server.stop()
    assert HEAD not in f"{server.ready} {server.log()}"
    assert files_holding(tmp_path, HEAD) == []


def test_without_the_extra_the_error_names_it(tmp_path):
    code = "import sys; sys.modules['psycopg'] = None; from sayso.interfaces.cli import main;"
    arguments = ["init", "--name", "hub", "--database", f"postgresql://u:{HEAD}@127.0.0.1:1/hub"]
    done = subprocess.run(
        [sys.executable, "-c", f"{code} sys.exit(main())", *arguments],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "[postgres]" in done.stderr and HEAD not in done.stderr
