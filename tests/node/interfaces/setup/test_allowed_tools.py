import json
import shutil
import tomllib

import pytest

from sayso.interfaces.mcp import DAILY_TOOLS
from sayso.interfaces.setup.agents import MEMORY_TOOLS
from sayso.operations import OPERATIONS
from tests.node.interfaces.setup.homes import read, save, tree


def toml(path):
    return tomllib.loads(path.read_text()) if path.exists() else {}


def in_claude_code(folder, name="settings.json"):
    rules = read(folder / ".claude" / name).get("permissions", {}).get("allow", [])
    return {each.removeprefix("mcp__sayso__") for each in rules}


def in_codex(folder):
    tools = toml(folder / ".codex/config.toml")["mcp_servers"]["sayso"].get("tools", {})
    return {name for name, each in tools.items() if each.get("approval_mode") == "approve"}


def in_gemini_cli(folder):
    rules = toml(folder / ".gemini/policies/sayso.toml").get("rule", [])
    return {name.removeprefix("mcp_sayso_") for each in rules for name in each["toolName"]}


def in_gemini_project(folder):
    server = read(folder / ".gemini/settings.json")["mcpServers"]["sayso"]
    assert ("trust" in server) == ("includeTools" in server)
    return set(server.get("includeTools", ()))


@pytest.mark.parametrize(
    ("arguments", "allowed_in"),
    [
        ("claude-code", in_claude_code),
        ("claude-code --project", lambda folder: in_claude_code(folder, "settings.local.json")),
        ("codex", in_codex),
        ("codex --project", in_codex),
        ("gemini-cli", in_gemini_cli),
        ("gemini-cli --project", in_gemini_project),
    ],
)
def test_each_run_allows_what_its_flags_say_and_reports_it(user, setup, arguments, allowed_in):
    daily = set(DAILY_TOOLS) - {"send"}
    every = {name.replace(" ", "_") for name, each in OPERATIONS.items() if each.tool}
    memory = every - {"send", "plan_propose", "plan_answer", "plan_review"}
    assert memory == set(MEMORY_TOOLS)
    for flags, wanted in [("", daily), ("--tools all", memory), ("", daily), ("--ask", set())]:
        done = setup(*arguments.split(), *flags.split())
        assert set(done["allowed"]) == allowed_in(user) == wanted
        assert ", ".join(done["allowed"]) in "".join(done["remarks"])
    setup(*arguments.split(), "--undo")
    assert tree(user) == {}


def test_claude_codes_rules_of_the_users_own_stay(user, setup):
    path = user / ".claude/settings.json"
    save(path, '{"permissions": {"allow": ["Bash(ls)", "mcp__sayso__note"], "deny": []}}')
    before = tree(user)
    setup("claude-code")
    setup("claude-code", "--undo")
    assert tree(user) == before
    setup("claude-code")
    setup("claude-code", "--ask")
    assert in_claude_code(user) == {"Bash(ls)", "note"}
    # As Claude Code does when the user answers "always".
    save(path, path.read_text().replace('"Bash(ls)"', '"Bash(ls)", "mcp__sayso__recall"'))
    for flags in ("--ask", "--guard", "--undo"):
        setup("claude-code", flags)
        assert in_claude_code(user) >= {"Bash(ls)", "note", "recall"}
    assert len(in_claude_code(user)) == 3


def test_codexs_settings_of_the_users_own_stay(user, setup):
    path = user / ".codex/config.toml"
    save(path, "mcp_optional_startup_grace_ms = 0\n")
    setup("codex", "--ask")
    own = {"note": "approve", "claim": "prompt"}
    tables = (f'[mcp_servers.sayso.tools.{n}]\napproval_mode = "{m}"\n' for n, m in own.items())
    text = path.read_text().replace("env_vars = [", 'enabled = true\nenv_vars = ["MINE", ')
    save(path, text + "[tui]\na = 1\n" + "".join(tables))
    mine = toml(path)
    allowed = setup("codex", "--tools", "all")["allowed"]
    assert set(allowed) == in_codex(user) == set(MEMORY_TOOLS) - {"claim"}
    setup("codex", "--ask")
    assert toml(path) == mine
    setup("codex", "--undo")
    assert toml(path) == {"mcp_optional_startup_grace_ms": 0, "tui": {"a": 1}}


def test_trust_that_the_user_gave_gemini_cli_stays(user, setup):
    path = user / ".gemini/settings.json"
    setup("gemini-cli", "--project", "--ask")
    save(path, path.read_text().replace('"args"', '"trust": true, "args"'))
    mine = path.read_text()
    for flags in ("--no-model", "--ask"):
        setup("gemini-cli", "--project", flags)
        assert path.read_text() == mine


def test_cursors_list_is_added_to_but_never_started(user, setup):
    path = user / ".cursor/permissions.json"
    assert setup("cursor")["allowed"] == [] and not path.exists()
    save(path, '{"mcpAllowlist": []}')
    allowed = setup("cursor")["allowed"]
    assert "note" in allowed and read(path) == {"mcpAllowlist": [f"sayso:{e}" for e in allowed]}
    setup("cursor", "--undo")
    assert path.read_text() == '{"mcpAllowlist": []}'


@pytest.mark.parametrize("left_out", [[], ["sayso-setup.json"]])
def test_claude_codes_committed_files_allow_nothing_and_serve_a_teammate(
    user, setup, monkeypatch, left_out
):
    (user / "mine").mkdir()
    monkeypatch.chdir(user / "mine")
    setup("claude-code", "--project")
    ignore = shutil.ignore_patterns("settings.local.json", *left_out)
    monkeypatch.chdir(clone := shutil.copytree(user / "mine", user / "clone", ignore=ignore))
    assert list(read(clone / ".claude/settings.json")) == ["hooks"]
    changes = [each["change"] for each in setup("claude-code", "--project")["files"]]
    assert changes == ["unchanged"] * 3 + ["created"]
    assert read(clone / ".claude/settings.local.json")["enabledMcpjsonServers"] == ["sayso"]
    assert "note" in in_claude_code(clone, "settings.local.json")


@pytest.mark.parametrize(
    ("agent", "name", "content"),
    [
        ("claude-code", ".claude/settings.json", json.dumps({"permissions": {"allow": "all"}})),
        ("gemini-cli", ".gemini/policies/sayso.toml", "rule = 3"),
        ("gemini-cli", ".gemini/policies", "a file"),
    ],
)
def test_rules_that_cannot_be_added_stop_everything(user, setup, agent, name, content):
    save(user / name, content)
    before = tree(user.parent)
    assert name in setup(agent, status=1)["error"]
    assert tree(user.parent) == before
