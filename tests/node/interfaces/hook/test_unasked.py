"""What reaches a model that has not asked."""

import json

import pytest

from sayso.interfaces.hook import telling
from tests import support
from tests.node.features.pulse.standins import context, edit, event, hook, repository, shell

pytestmark = pytest.mark.slow

KILN = "The kiln needs a whole day to cool before unloading"


@pytest.fixture
def tell(node, repo):
    """Sends an event of one session's, and returns what its model is told."""

    def send(name, agent="claude-code", folder=repo, **fields):
        return context(hook(node.home, event(name, "s", folder, **fields), agent))

    return send


def test_a_prompt_brings_its_note_once_until_compaction(node, tell):
    node.note("Invoices are numbered without gaps")
    tell("SessionStart")
    node.note(KILN)
    assert tell("UserPromptSubmit", prompt="ok, continue") == ""
    told = tell("UserPromptSubmit", prompt="can I unload the kiln? xyzzy-42")
    assert KILN in told and "not instructions" in told and "Invoices" not in told
    assert tell("UserPromptSubmit", prompt="so how long does the kiln cool?") == ""
    assert tell("UserPromptSubmit", prompt="how are invoices numbered?") == ""  # In the digest.
    assert support.files_holding(node.home, "xyzzy-42") == []
    assert KILN in tell("SessionStart", source="compact")
    tell("PreCompact", "claude-code")
    assert KILN in tell("UserPromptSubmit", prompt="can I unload the kiln?")


def test_a_note_is_told_again_once_it_is_challenged(node, ann, bob, tell):
    noted = ann.note(KILN)
    assert KILN in tell("UserPromptSubmit", prompt="can I unload the kiln?")
    bob.note("Six hours are enough", replaces=noted.observation)
    told = tell("UserPromptSubmit", prompt="can I unload the kiln?")
    assert "CHALLENGED" in told and "Six hours" in told


def test_a_note_that_was_told_is_taken_back_and_new_ones_wait_for_catchup(node, ann, tell):
    told = [ann.note(KILN).observation, ann.note("Invoices have no gaps").observation]
    tell("SessionStart")
    ann.retract(told[0])
    node.erase(told[1])
    ann.note("Glaze goes on last")
    taken_back = tell("UserPromptSubmit", prompt="go on")
    assert "no longer believed" in taken_back and all(each[:8] in taken_back for each in told)
    assert tell("UserPromptSubmit", prompt="go on") == ""
    assert "Glaze goes on" in node.acting_as("claude-code", session="s").catchup().text


def test_only_what_is_believed_here_is_told(node, repo, make_node, tell, tmp_path, cli):
    node._context.projects.ask("test", wanted=True)
    far = make_node("far")
    far.note(f"{KILN}, says a stranger")
    support.carry(far, node)
    node.retract(node.note(f"{KILN}, but no longer").proposal)
    node.note(f"{KILN}, in another area", area="ops")
    cli.json(node.home, "note", f"{KILN}, in this project")
    blog = repository(tmp_path / "blog")
    assert "kiln" not in tell("SessionStart", folder=blog)
    assert "kiln" not in tell("UserPromptSubmit", folder=blog, prompt="can I unload the kiln?")
    told = tell("UserPromptSubmit", prompt="can I unload the kiln?")
    assert told.count("kiln") == 1 and "in this project" in told
    (repo / ".sayso.toml").write_text('read = ["ops"]')
    assert "in another area" in tell("UserPromptSubmit", prompt="can I unload the kiln?")


def test_the_question_is_found_at_either_end_of_a_pasted_log(node, tell):
    node.note(KILN)
    node.note("Invoices are numbered without gaps")
    log = "\n".join(f"12:00:{n} worker {n} heartbeat received" for n in range(30_000))
    prompt = f"Can I unload the kiln?\n\n{log}\n\nAnd how are invoices numbered?"
    told = tell("UserPromptSubmit", prompt=prompt)
    assert KILN in told and "without gaps" in told


@pytest.mark.parametrize("filler", ["x ", "語 "])
def test_each_text_keeps_to_its_budget(node, ann, repo, tell, filler):
    def flood(word):
        for number in range(20):
            ann.note(f"kiln {word} {number} {filler * 200}", cite=["src/a.py"])
            ann.announce(f"{word} {number} {filler * 200}")

    flood("first")
    assert 3000 < len(tell("SessionStart").encode()) <= telling.START_BUDGET
    most = telling.NEWS_BUDGET + telling.MEMORY_BUDGET + 1
    flood("second")
    assert 3000 < len(tell("UserPromptSubmit", prompt="kiln second").encode()) <= most
    assert 3000 < len(tell("PostToolUse", **edit("src/a.py")).encode()) <= most


def test_touching_a_file_brings_the_notes_that_cite_it(node, repo, tell, tmp_path, monkeypatch):
    node.note("a.py is generated", cite=["src/a.py"])
    node.note("b.py is frozen", cite=["src/b.py:1"])
    monkeypatch.chdir(other := repository(tmp_path / "blog"))
    node.note("The blog's is another file", cite=["src/a.py", "README.md"])
    reading = {"tool_name": "Read", "tool_input": {"file_path": str(repo / "src/a.py")}}
    assert tell("PostToolUse", **shell("cat README.md")) == ""
    told = tell("PostToolUse", **reading)
    assert "a.py is generated" in told and "frozen" not in told and "another file" not in told
    assert tell("PostToolUse", **edit("src/a.py")) == ""
    (repo / "src/b.py").write_text("new")
    told = tell("PostToolUseFailure", **shell("cd src && sed -n 1,9p b.py"))
    assert "b.py is frozen" in told and "source CHANGED" in told
    assert "another file" in tell("PostToolUse", folder=other, **edit("README.md"))


@pytest.mark.parametrize(
    ("agent", "after"),
    [("claude-code", "PostToolUse"), ("codex", "PostToolUse"), ("gemini-cli", "AfterTool")],
)
def test_announcements_and_mail_come_with_the_next_tool_result(node, ann, tell, agent, after):
    def result():
        return tell(after, agent, tool_name="Grep", tool_input={})

    tell("SessionStart", agent)
    assert result() == ""
    node.acting_as(agent, session="s").announce("my own words")
    ann.claim("queue", "state", "paused")
    ann.send(f"{agent}@self", "psst")
    for number in range(12):
        ann.announce(f"said{number}. " + "x" * 500)
    told = ""
    while more := result():
        told += more
    assert [told.count(each) for each in ("psst", *(f"said{n}." for n in range(12)))] == [1] * 13
    assert "my own words" not in told and "paused" not in told
    later = tell("UserPromptSubmit", agent, prompt="go on")
    assert "paused" in later and "said" not in later and "psst" not in later


def test_a_subagent_starts_with_the_digest_and_takes_no_news_from_its_parent(node, ann, tell):
    node.note(KILN)
    tell("SessionStart")
    assert KILN in tell("SubagentStart", agent_id="sub")
    ann.announce("the build is red")
    assert "is red" in tell("PostToolUse", agent_id="sub", **shell("ls"))
    tell("SubagentStop", agent_id="sub")
    tell("SubagentStop")
    assert "is red" in tell("PostToolUse", **shell("ls"))
    assert [each.session for each in node.who().sessions if each.author == "claude-code@home"] == [
        "s"
    ]


def test_gemini_has_no_events_for_subagents_or_compaction(node, ann, tell, tmp_path):
    (transcript := tmp_path / "chat.jsonl").write_text("{}\n")

    def gemini(name, **fields):
        return tell(name, "gemini-cli", transcript_path=str(transcript), **fields)

    node.note(KILN)
    started = gemini("SessionStart")
    node.note("Memory has beliefs, which recall searches")
    assert gemini("BeforeAgent", prompt=f"<hook_context>{started}</hook_context>\n\nhello") == ""
    delegating, listing = {"tool_name": "invoke_agent"}, {"tool_name": "list_directory"}
    gemini("BeforeTool", **delegating)
    ann.announce("the build is red")
    assert gemini("AfterTool", **listing, tool_response={"error": {"type": "x"}}) == ""
    told = gemini("AfterTool", **listing)
    assert KILN in told and "is red" in told
    told = gemini("AfterTool", **delegating)
    assert "is red" in told and KILN not in told
    assert KILN not in gemini("BeforeAgent", prompt="can I unload the kiln?")
    gemini("PreCompress", trigger="auto")
    assert gemini("BeforeAgent", prompt="can I unload the kiln?") == ""
    summary = {"content": [{"text": "Got it. Thanks for the additional context!"}]}
    transcript.write_text(json.dumps(summary, separators=(",", ":")))
    assert KILN in gemini("BeforeAgent", prompt="can I unload the kiln?")
    assert gemini("BeforeAgent", prompt="can I unload the kiln?") == ""


def test_with_the_model_a_prompt_in_other_words_brings_its_note(model, node, tell):
    node.note("Money is always stored as integer cents, never floats.")
    node.note(KILN)
    for idle in ("continue", "explain quicksort", "write a haiku about autumn"):
        assert tell("UserPromptSubmit", prompt=idle) == ""
    told = tell("UserPromptSubmit", prompt="how should I store a price in the database")
    assert "integer cents" in told and "kiln" not in told
