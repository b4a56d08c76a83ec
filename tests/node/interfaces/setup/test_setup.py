import json
import re
import shlex
import subprocess
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.interfaces.mcp import DAILY_TOOLS
from sayso.interfaces.setup.jsonc import JsonText
from sayso.operations import OPERATIONS
from tests.node.interfaces.setup.homes import (
    AGENTS,
    COMMENTED,
    JSON_FILES,
    NOTES,
    TOML,
    read,
    save,
    tree,
)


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
    setup(agent, "--ask", "--guard")
    setup(agent, "--tools", "all")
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
    assert arguments == [*node, "hook", "claude-code", "--timeout", "30"]
    server = {"command": program, "args": [*node, "mcp", "--tools", "daily"]}
    for name in (".gemini/settings.json", ".cursor/mcp.json"):
        assert json.loads((user / name).read_text())["mcpServers"] == {"sayso": server}
    assert read(user / ".claude.json")["mcpServers"] == {"sayso": server | {"alwaysLoad": True}}
    codex = tomllib.loads((user / ".codex/config.toml").read_text())["mcp_servers"]["sayso"]
    assert codex.items() > server.items()
    assert read(user / ".cursor/hooks.json")["version"] == 1
    assert (user / ".cursor/rules/sayso.mdc").read_text().startswith("---\n")
    assert all("sayso recall" in (user / name).read_text() for name in NOTES)
    setup("claude-code", "--tools", "all")
    assert read(user / ".claude.json")["mcpServers"]["sayso"] == server | {"args": [*node, "mcp"]}


@pytest.mark.parametrize(
    ("agent", "file", "seconds", "events"),
    [
        (
            "claude-code",
            ".claude/settings.json",
            (30, 5),
            "SessionStart SubagentStart UserPromptSubmit"
            " PreToolUse:Edit|Write|MultiEdit|NotebookEdit|Bash"
            " PostToolUse PostToolUseFailure SubagentStop SessionEnd",
        ),
        (
            "codex",
            ".codex/hooks.json",
            (30, 3),
            "SessionStart SubagentStart UserPromptSubmit PreToolUse:apply_patch|Bash PostToolUse"
            " PreCompact SubagentStop SessionEnd",
        ),
        (
            "gemini-cli",
            ".gemini/settings.json",
            (30_000, 5000),
            "SessionStart BeforeAgent BeforeTool:write_file|replace|run_shell_command|invoke_agent"
            " AfterTool PreCompress:manual SessionEnd",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            (30, 5),
            "sessionStart beforeSubmitPrompt preToolUse postToolUse preCompact sessionEnd",
        ),
    ],
    ids=AGENTS,
)
def test_the_hooks_follow_the_guard_flag(user, setup, agent, file, seconds, events):
    def hooks():
        return {
            ":".join(filter(None, (event, entry.get("matcher")))): entry.get("hooks", [entry])[0]
            for event, [entry] in read(user / file)["hooks"].items()
        }

    assert setup(agent, "--guard")["warnings"] == []
    assert list(hooks()) == events.split()
    *others, last = (each["timeout"] for each in hooks().values())
    assert (*{*others}, last) == seconds
    assert all(e["command"].endswith(f"{agent} --timeout 30 --guard") for e in hooks().values())
    [warning] = setup(agent)["warnings"]
    assert "drops the guard" in warning
    assert list(hooks()) == events.replace("preToolUse", "").split()
    assert all(each["command"].endswith("--timeout 30") for each in hooks().values())
    assert setup(agent)["warnings"] == []


def test_the_notes_name_only_tools_that_are_offered(user, setup):
    setup("codex")
    named = set(re.findall(r"`(\w+)`", (user / NOTES[1]).read_text()))
    tools = {name for name, each in OPERATIONS.items() if each.tool}
    assert {"recall", "note"} <= named & tools <= set(DAILY_TOOLS)


@pytest.mark.parametrize("variable", ["SAYSO_HOME", "XDG_DATA_HOME"])
def test_a_node_that_a_variable_chose_is_named_except_in_a_project(
    user, setup, monkeypatch, tmp_path, variable
):
    monkeypatch.delenv("SAYSO_HOME")
    monkeypatch.setenv(variable, str(tmp_path / "data"))
    home = tmp_path / "data" / ("sayso" if variable == "XDG_DATA_HOME" else "")
    (user / "project").mkdir()
    monkeypatch.chdir(user / "project")
    setup("codex", home=home)
    assert setup("codex", "--project", home=home)["warnings"] == []
    own, project = (
        tomllib.loads((each / ".codex/config.toml").read_text())["mcp_servers"]["sayso"]
        for each in (user, user / "project")
    )
    assert own["args"][:2] == ["--home", str(home)]
    assert {variable, "SAYSO_CACHE", "XDG_CACHE_HOME"} <= set(project["env_vars"])
    assert not any(c and bytes(tmp_path) in c for c in tree(user / "project").values())
    assert "path on this machine" in setup("codex", "--project")["warnings"][0]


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
    grace, server = toml.read_text().split("\n", 1)
    save(toml, f"{grace}\n[tui]\na = 1\n\n{server}enabled = true\n\n[later]\nb = 2\n")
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
    setup(agent, home=tmp_path / "old-node")
    setup(agent)
    assert not (tmp_path / "old-node").exists()
    assert not any(content and b"old-node" in content for content in tree(user).values())
    setup(agent, "--undo")
    assert tree(user) == {}


def test_a_server_that_the_user_entered_is_theirs(user, setup):
    mine = '{"mcpServers": {"sayso": {"command": "my-wrapper"}}}'
    save(user / ".claude.json", mine)
    done = setup("claude-code")
    assert "left as it is" in done["advice"][-1]
    assert done["allowed"] == [] and "permissions" not in read(user / ".claude/settings.json")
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
        (".codex/sayso-setup.json", '{"found": {}, "added": 3}', "can be deleted"),
        (".codex/AGENTS.md", "<!-- sayso: begin -->\nhalf", "sayso: end"),
        (".codex/AGENTS.md/file", "", "not an ordinary file"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_changes(user, setup, name, content, cause):
    save(user / name, content)
    before = tree(user)
    for undo in ((), ("--undo",)):
        error = setup("codex", *undo, status=1)["error"]
        assert name.removesuffix("/file") in error
        assert cause in error
    assert tree(user) == before
    assert not (user.parent / "a node").exists()


def test_print_changes_nothing_and_shows_no_neighbours_secret(user, cli, tmp_path):
    save(user / ".claude.json", json.dumps({"mcpServers": {"x": {"key": "hunter2"}}}, indent=2))
    before = tree(user)
    printed = cli(tmp_path / "node", "setup", "claude-code", "--print").out
    assert tree(user) == before
    assert list(tmp_path.iterdir()) == [user]
    assert "hook claude-code" in printed
    assert all(f"Would {each}" in printed for each in ("create the node", "fetch", "allow these"))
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
