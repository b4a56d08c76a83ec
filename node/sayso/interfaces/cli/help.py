"""The lists of commands, and the suggestion for a word that is no command."""

import difflib
from collections.abc import Iterable, Sequence

from sayso.common.caller import Caller
from sayso.core.operation import description
from sayso.interfaces.cli.catalogue import COMMANDS, TOPICS
from sayso.interfaces.cli.parsing import HelpWanted, UsageError, parser_of

_USAGE = "usage: sayso [--home DIR] [--as ACTOR] [--session ID] [--role ROLE] [--json] COMMAND ..."
_DAILY = {
    "Start": ("demo", "init", "setup"),
    "Remember": ("note", "recall", "claim", "beliefs", "why"),
    "Keep an eye on it": ("pending", "trust", "who", "status"),
}
# Words that people try, with the commands that they probably mean.
MEANINGS = {
    word: commands
    for words, commands in {
        "remember memorize memorise add save store write learn": ("note", "claim"),
        "search find query ask lookup grep": ("recall",),
        "forget delete remove rm drop undo": ("retract", "erase"),
        "list ls show get read facts": ("beliefs", "recall"),
        "set put assert": ("claim",),
        "explain blame": ("why",),
        "history": ("log", "flipbook"),
        "approve accept reject": ("decide",),
        "conflicts queue": ("pending",),
        "install configure": ("setup",),
        "create new": ("init",),
        "start run server": ("serve",),
        "daemon autostart systemd launchd": ("service install", "serve"),
        "push pull fetch": ("sync",),
        "connect pair": ("invite", "join"),
        "share": ("project share", "invite", "join"),
        "peers": ("links", "nodes"),
        "lock": ("hold",),
        "unlock": ("release",),
        "sessions": ("who",),
        "message tell": ("send", "announce"),
        "ui web dashboard": ("console",),
        "check health repair": ("doctor",),
    }.items()
    for word in words.split()
}


def help(caller: Caller, topic: Sequence[str] = ()) -> None:
    """List the commands of a topic, or show one command's options.

    Args:
        topic: A topic, a command, or `all`.
    """
    raise HelpWanted(page_on(" ".join(topic)))


def page_on(words: str) -> str:
    if not words:
        return _first_page()
    if words == "all" or words in TOPICS:
        return _listing(name for name, each in COMMANDS.items() if words in ("all", each.topic))
    if words in COMMANDS:
        return parser_of(words).format_help().rstrip()
    if found := _subcommands(words):
        return _listing(found)
    raise no_such_command(words)


def no_such_command(words: str) -> UsageError:
    word = words.lower()
    spelt = difflib.get_close_matches(word, [*COMMANDS, *MEANINGS], n=2)
    meant = [each for close in spelt for each in MEANINGS.get(close, [close])]
    topic = [f"help {word}"] * (word in TOPICS)
    close = _subcommands(word) or MEANINGS.get(word) or topic or list(dict.fromkeys(meant))[:2]
    hint = " or ".join(f"`sayso {each}`" for each in close)
    advice = f"try {hint}" if close else "see `sayso --help`"
    return UsageError(f"there is no command {words[:40]!r}: {advice}")


def _subcommands(words: str) -> list[str]:
    """The commands of two words that start with the same word as this."""
    first = words.partition(" ")[0]
    return [each for each in COMMANDS if each.startswith(f"{first} ")]


def _first_page() -> str:
    lines = [_USAGE, "", "Shared memory for AI agents in which nobody can write into your beliefs."]
    for heading, names in _DAILY.items():
        lines += ["", f"{heading}:", *(_line(each, 10) for each in names)]
    lines += ["", "More, with `sayso help TOPIC`:"]
    lines += [f"  {topic:<10}{about}" for topic, about in TOPICS.items()]
    lines += ["", "`sayso help all` lists every command, and `sayso COMMAND --help` its options."]
    return "\n".join(lines)


def _listing(commands: Iterable[str]) -> str:
    lines, listed = [_USAGE], list(commands)
    for topic, about in TOPICS.items():
        if shown := [each for each in listed if COMMANDS[each].topic == topic]:
            lines += ["", f"{about} ({topic}):", *(_line(each, 20) for each in shown)]
    return "\n".join([*lines, "", "Run `sayso COMMAND --help` for one command's options."])


def _line(command: str, width: int) -> str:
    return f"  {command:<{width}}{description(COMMANDS[command].function).splitlines()[0]}"
