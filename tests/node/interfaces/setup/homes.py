"""A user's home folder with agents' settings in it."""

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
    *(".cursor/hooks.json", ".cursor/mcp.json", ".cursor/permissions.json"),
)
NOTES = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md")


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
