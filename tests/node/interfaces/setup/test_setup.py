import json
import shlex
import subprocess
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.interfaces.setup.jsonc import JsonText

AGENTS = ("claude-code", "codex", "gemini-cli", "cursor")
COMMENTED = """\
// My settings.
{
\t"theme": "dark /* no comment */", // why not
\t"hooks": {
\t\t"SessionStart": [{"hooks": [{"type": "command", "command": "mine"}]}],
\t\t"SessionEnd": [ ],
\t},
\t/* Kept for later. */
\t"mcpServers": {"other": {"command": "x", "env": {"KEY": "hunter2"}}} // last
}
"""
TOML = '# Mine.\nmodel = "o3"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n[tui]\nquiet = true'
JSON_FILES = (
    *(".claude/settings.json", ".claude.json", ".codex/hooks.json", ".gemini/settings.json"),
    *(".cursor/hooks.json", ".cursor/mcp.json"),
)
NOTES = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md")


@pytest.fixture
def user(tmp_path, monkeypatch):
    home = tmp_path / "user"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def setup(cli, user, tmp_path):
    return lambda *arguments, **options: cli.json(
        tmp_path / "a node", "setup", *arguments, **options
    )


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def tree(folder):
    return {
        str(each.relative_to(folder)): each.is_file() and each.read_bytes()
        for each in folder.rglob("*")
    }


def read(path):
    return JsonText(path.read_text("utf-8-sig")).get(())


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    ("settings_text", "toml", "notes"),
    [
        (None, None, None),
        ("", "", ""),
        ("{}", 'mcp_servers = {other = {command = "x"}}\n', "No line break"),
        ('{"a":1,"hooks":{},"version":1}', "[mcp_servers]\n", "# Mine\n\n\n"),
        ("// Nothing yet.\n", 'mcp_servers.other.command = "x"\n', b"caf\xe9\r"),
        ('{\n  "hooks": null\n}\n', "\n", "\n"),
        (COMMENTED, TOML, "# Mine\n"),
        tuple("\ufeff" + each.replace("\n", "\r\n") for each in (COMMENTED, TOML, "# Mine\n")),
    ],
    ids=["none", "empty", "bare", "compact", "odd", "null", "commented", "windows"],
)
def test_it_can_be_repeated_and_undone(user, setup, agent, settings_text, toml, notes):
    if settings_text is not None:
        for name in JSON_FILES:
            save(user / name, settings_text)
        for name in NOTES:
            save(user / name, notes)
        save(user / ".codex/config.toml", toml)
    before = tree(user)
    assert {each["change"] for each in setup(agent)["files"]} <= {"created", "changed"}
    installed = tree(user)
    assert {each["change"] for each in setup(agent)["files"]} == {"unchanged"}
    assert tree(user) == installed
    setup(agent, "--undo")
    assert tree(user) == before
    setup(agent, "--undo")
    assert tree(user) == before


@pytest.mark.parametrize("agent", AGENTS)
def test_a_project_gets_settings_that_work_on_other_machines(user, setup, monkeypatch, agent):
    (user / "project").mkdir()
    monkeypatch.chdir(user / "project")
    setup(agent, "--project")
    assert all(name.startswith("project") for name in tree(user))
    assert not any(content and b"bin/sayso" in content for content in tree(user).values())
    setup(agent, "--project", "--undo")
    assert tree(user) == {"project": False}


def test_each_agent_gets_its_own_format(user, setup, tmp_path):
    for agent in AGENTS:
        setup(agent)
    node = ["--home", str(tmp_path / "a node")]
    [group] = read(user / ".claude/settings.json")["hooks"]["PreToolUse"]
    assert {"Edit", "Write", "Bash"} <= set(group["matcher"].split("|"))
    program, *arguments = shlex.split(group["hooks"][0]["command"])
    assert arguments == [*node, "hook", "claude-code"]
    server = {"command": program, "args": [*node, "mcp"]}
    for name in (".claude.json", ".gemini/settings.json", ".cursor/mcp.json"):
        assert json.loads((user / name).read_text())["mcpServers"] == {"sayso": server}
    assert tomllib.loads((user / ".codex/config.toml").read_text()) == {
        "mcp_servers": {"sayso": server}
    }
    assert "PostToolUse" in read(user / ".codex/hooks.json")["hooks"]
    [group] = read(user / ".gemini/settings.json")["hooks"]["AfterTool"]
    assert group["hooks"][0]["timeout"] == 5000
    cursor = read(user / ".cursor/hooks.json")
    assert cursor["version"] == 1
    assert cursor["hooks"]["sessionStart"][0]["command"].endswith("hook cursor")
    assert (user / ".cursor/rules/sayso.mdc").read_text().startswith("---\n")
    assert all("sayso recall" in (user / name).read_text() for name in NOTES)


@pytest.mark.slow
def test_the_installed_hook_briefs_a_session(user, setup, cli, tmp_path, monkeypatch):
    cli(tmp_path / "a node", "init", "--name", "lab")
    cli(tmp_path / "a node", "announce", "Staging is frozen.")
    setup("claude-code")
    [group] = read(user / ".claude/settings.json")["hooks"]["SessionStart"]
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(user)}
    monkeypatch.setenv("SAYSO_HOOK_SECONDS", "60")
    printed = subprocess.check_output(
        group["hooks"][0]["command"], shell=True, input=json.dumps(event), text=True
    )
    assert "Staging is frozen." in json.loads(printed)["hookSpecificOutput"]["additionalContext"]


def test_comments_order_and_others_entries_stay(user, setup):
    path = user / ".gemini/settings.json"
    save(path, COMMENTED)
    setup("gemini-cli")
    for comment in ("// My settings.", "// why not", "/* Kept for later. */", "// last"):
        assert comment in path.read_text()
    merged = read(path)
    assert list(merged) == ["theme", "hooks", "mcpServers"]
    assert merged["theme"] == "dark /* no comment */"
    assert list(merged["mcpServers"]) == ["other", "sayso"]
    assert merged["hooks"]["SessionStart"][0]["hooks"][0]["command"] == "mine"


def test_undo_keeps_what_was_added_since(user, setup):
    setup("claude-code")
    setup("codex")
    path, toml, notes = (
        user / name for name in (".claude/settings.json", ".codex/config.toml", NOTES[0])
    )
    edited = read(path) | {"model": "opus"}
    edited["hooks"]["SessionEnd"][0]["hooks"].append({"command": "mine"})
    save(path, json.dumps(edited))
    save(toml, f"[tui]\na = 1\n\n{toml.read_text()}enabled = true\n\n[later]\nb = 2\n")
    save(notes, f"Before\n\n{notes.read_text()}After\n")
    setup("claude-code", "--undo")
    setup("codex", "--undo")
    assert read(path) == {
        "hooks": {"SessionEnd": [{"hooks": [{"command": "mine"}]}]},
        "model": "opus",
    }
    assert tomllib.loads(toml.read_text()) == {"tui": {"a": 1}, "later": {"b": 2}}
    assert notes.read_text() == "Before\nAfter\n"


@pytest.mark.parametrize("agent", AGENTS)
def test_a_second_setup_replaces_the_first(user, setup, cli, tmp_path, agent):
    cli(tmp_path / "old-node", "setup", agent)
    setup(agent)
    assert not any(content and b"old-node" in content for content in tree(user).values())
    setup(agent, "--undo")
    assert tree(user) == {}


def test_a_server_that_the_user_entered_is_theirs(user, setup):
    mine = '{"mcpServers": {"sayso": {"command": "my-wrapper"}}}'
    save(user / ".claude.json", mine)
    assert "left as it is" in setup("claude-code")["advice"][-1]
    for _ in range(2):
        setup("claude-code", "--undo")
        assert tree(user) == {".claude.json": mine.encode()}


def test_undo_takes_its_own_server_out_even_if_the_record_is_lost(user, setup):
    setup("claude-code")
    (user / ".claude" / "sayso-setup.json").unlink()
    setup("claude-code", "--undo")
    assert tree(user) == {".claude": False}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".codex/hooks.json", '{\n"a": 1\n"b": 2}', "line 3"),
        (".codex/hooks.json", "[]", "should be an object"),
        (".codex/hooks.json", '{"hooks": {"SessionStart": {}}}', "`hooks.SessionStart`"),
        (".codex/hooks.json", "{}".encode("utf-16"), "UTF-8"),
        (".codex/hooks.json", "[" * 100_000, "too deeply"),
        (".codex/config.toml", "model = ", "not TOML"),
        (".codex/config.toml", "mcp_servers = 3", "should be a table"),
        (".codex/AGENTS.md", "<!-- sayso: begin -->\nhalf", "sayso: end"),
        (".codex/AGENTS.md/file", "", "not an ordinary file"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_changes(user, setup, name, content, cause):
    save(user / name, content)
    before = tree(user)
    for undo in ((), ("--undo",)):
        error = setup("codex", *undo, status=1)["error"]
        assert name.removesuffix("/file") in error
        assert cause in error
    assert tree(user) == before


def test_print_changes_nothing_and_shows_no_neighbours_secret(user, cli, tmp_path):
    save(user / ".claude.json", json.dumps({"mcpServers": {"x": {"key": "hunter2"}}}, indent=2))
    before = tree(user)
    printed = cli(tmp_path / "node", "setup", "claude-code", "--print").out
    assert tree(user) == before
    assert "hook claude-code" in printed
    assert "hunter2" not in printed


def test_a_linked_file_stays_linked_and_keeps_its_mode(user, setup):
    real = user / "dotfiles/claude.json"
    save(real, "{}\n")
    real.chmod(0o640)
    (user / ".claude.json").symlink_to(real)
    setup("claude-code")
    assert (user / ".claude.json").is_symlink()
    assert "sayso" in read(real)["mcpServers"]
    assert real.stat().st_mode & 0o777 == 0o640


def test_the_agents_own_variables_move_its_folder(user, setup, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user / "c"))
    monkeypatch.setenv("CODEX_HOME", str(user / "x"))
    setup("claude-code")
    setup("codex")
    assert sorted(each.name for each in user.iterdir()) == ["c", "x"]
    assert (user / "c/.claude.json").exists()


texts = st.text('a/*",\\}]\n', max_size=4)
values = st.recursive(
    texts | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dictionaries(texts, values, min_size=1, max_size=3),
    st.sampled_from([None, 2, "\t"]),
    st.sampled_from(["", ",", " // c\n", ", /* , */", " /* c */ , // d\n  ", "\n\n"]),
    values,
)
def test_removing_what_was_added_gives_the_text_back(data, indent, ending, value):
    text = json.dumps(data, indent=indent)[:-1] + ending + "}"
    document = JsonText(text)
    document.put(("new",), value)
    assert document.get(()) == data | {"new": value}
    document.remove(("new",))
    assert document.text == text
