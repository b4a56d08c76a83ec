"""One self-contained HTML page. Its policy forbids it to fetch anything, or to run a script."""

import re
from collections import Counter
from html import escape
from importlib.resources import files
from itertools import groupby

from ..harness.context import FROM_NODE, NOTE, TO_NODE, Line
from ..harness.display import whole
from ..results import Result, Run, Status
from ..spec import PROFILES, requirements
from .plain import totals

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LABELS = {
    Status.PASSED: "passed",
    Status.FAILED: "failed",
    Status.SKIPPED: "skipped",
    Status.EXPECTED_FAILURE: "known",
}
_ITEM = re.compile(r"(?<=.[\[ ])(?=&lt;[a-z][a-z0-9.-]* (?:[0-9a-f]{8}|[0-9a-f]{64})[ ,])")
# The end of a transcript or a log is where the fault is. What comes before is folded away.
_LAST_LINES = 20


def page(run: Run) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    name = escape(run.implementation)
    verdict = Status.PASSED if run.succeeded else Status.FAILED
    broken = ", ".join(run.broken)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>Sayso conformance: {name}</title>
<style>{style}</style>
<header>
<p class="kicker">Sayso protocol, version 1: conformance report</p>
<h1>{name} {_badge(verdict)}</h1>
{_in_full(run.implementation)}
<p>{totals(run)}</p>
{f'<p>The failures point to <a href="#requirements">{broken}</a>.</p>' if broken else ""}
{f"<p>{escape(run.notice)}</p>" if run.notice else ""}
</header>
<main>
<div class="profiles">{"".join(_profile(run, it) for it in PROFILES)}</div>
{_failures(run)}
<h2 id="requirements">Requirements</h2>
{_requirement_grid(run)}
{_requirement_texts(run)}
<h2>All cases</h2>
{_sections(run)}
</main>
</html>
"""


def _prose(text: str) -> str:
    """Escapes the text, and then sets what is between backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _itemised(text: str) -> str:
    """Escapes shown values. Where they list several emissions, each starts a line."""
    broken, count = _ITEM.subn("<br>", escape(text))
    return broken if count > 1 else escape(text)


def _in_full(text: str) -> str:
    """To follow a text. If anything was cut from it, this opens the whole."""
    uncut = whole(text)
    if uncut == text:
        return ""
    return (
        f'<details class="whole"><summary>In full</summary><div>{_itemised(uncut)}</div></details>'
    )


def _earlier(count: int, content: str) -> str:
    lines = "line" if count == 1 else "lines"
    return f'<details class="earlier"><summary>{count} earlier {lines}</summary>{content}</details>'


def _badge(status: Status) -> str:
    return f'<span class="badge {status}">{_LABELS[status]}</span>'


def _profile(run: Run, profile: str) -> str:
    counts = Counter(it.status for it in run.results if it.case.profile == profile)
    if not counts:
        return ""
    bar = "".join(f'<i class="{it}" style="flex:{counts[it]}"></i>' for it in Status if counts[it])
    others = [f"{counts[it]} {_LABELS[it]}" for it in list(Status)[1:] if counts[it]]
    return (
        f"<section><h3>{profile}</h3><p><b>{counts[Status.PASSED]}</b> of {counts.total()}</p>"
        f'<div class="bar">{bar}</div><small>{", ".join(others) or "all passed"}</small></section>'
    )


def _failures(run: Run) -> str:
    failures = run.having(Status.FAILED)
    # One fault of the adapter's fails every case, and is worth showing once.
    untried = {(it.message, it.actual): it for it in reversed(failures) if not it.tried}
    shown = [*untried.values(), *(it for it in failures if it.tried)]
    cards = "".join(
        f'<article><h3><a href="#{it.case.name}">{it.case.name}</a></h3>'
        f"<p>{_prose(it.case.summary)}</p>{_fault(run, it)}"
        f"<details{' open' * (index == 0)}><summary>Transcript</summary>{_evidence(it)}</details>"
        "</article>"
        for index, it in enumerate(shown)
    )
    return f"<h2>Failures</h2>{cards}" if cards else ""


def _sentences(ids: tuple[str, ...]) -> str:
    return "".join(
        f"<blockquote><b>{it.id}</b> {_prose(it.text)} "
        f"<cite>{it.chapter}, {escape(it.section)}</cite></blockquote>"
        for it in map(requirements().__getitem__, ids)
    )


def _fault(run: Run, result: Result) -> str:
    return (
        f"{_sentences(result.failed_requirements)}<dl>"
        f"<dt>Check</dt><dd>{_prose(result.message)}{_in_full(result.message)}</dd>"
        f"<dt>Expected</dt><dd>{_outcome(result.expected, Status.PASSED)}</dd>"
        f"<dt>Actual</dt><dd>{_outcome(result.actual, Status.FAILED)}</dd>"
        f"<dt>Rerun</dt><dd><kbd>{escape(run.rerun(result.case))}</kbd></dd></dl>"
    )


def _outcome(text: str, look: Status) -> str:
    return f'<samp class="{look}">{_itemised(text)}</samp>{_in_full(text)}'


def _line(line: Line) -> str:
    side = {TO_NODE: "to", FROM_NODE: "from"}.get(line.direction, "note")
    return (
        f'<li class="{side}"><span>{line.seconds:.3f}</span><span>{escape(line.party)}</span>'
        f"<span>{line.direction}</span><div>{_itemised(line.text)}{_in_full(line.text)}</div></li>"
    )


def _folded(tag: str, lines: list[str]) -> str:
    earlier, last = (
        f"<{tag}>{''.join(part)}</{tag}>" for part in (lines[:-_LAST_LINES], lines[-_LAST_LINES:])
    )
    count = len(lines) - _LAST_LINES
    return (_earlier(count, earlier) if count > 0 else "") + last


def _evidence(result: Result) -> str:
    evidence = ""
    if result.whole_transcript:
        rows = _folded("ol", list(map(_line, result.whole_transcript)))
        key = f"<p>{TO_NODE} to the node, {FROM_NODE} from the node, {NOTE} the suite's note</p>"
        evidence += f'<div class="transcript">{rows}{key}</div>'
    if result.whole_log:
        log = _folded("pre", [f"{escape(it)}\n" for it in result.whole_log])
        evidence += f'<h4>Standard error</h4><div class="log">{log}</div>'
    return evidence


def _requirement_grid(run: Run) -> str:
    """Each requirement, coloured by the most telling case that names it, and linked to that."""
    telling: dict[str, Result] = {}
    for status in (Status.SKIPPED, Status.PASSED, Status.EXPECTED_FAILURE, Status.FAILED):
        for result in reversed(run.having(status)):
            failed = status in (Status.FAILED, Status.EXPECTED_FAILURE)
            ids = result.failed_requirements if failed else result.case.requirements
            telling |= dict.fromkeys(ids, result)
    rows = []
    musts = (it for it in requirements().values() if it.level == "MUST")
    for prefix, group in groupby(musts, lambda it: it.id.partition("-")[0]):
        chips = []
        for it in group:
            case = telling.get(it.id)
            look = f'class="{case.status}" href="#{case.case.name}"' if case else 'class="untested"'
            title = escape(f"{it.id}: {it.text}")
            chips.append(f'<a {look} title="{title}">{it.id.partition("-")[2]}</a>')
        rows.append(f"<dt>{prefix}</dt><dd>{''.join(chips)}</dd>")
    key = (
        f"<p><small>Every MUST, linked to a case that names it: {' '.join(map(_badge, Status))} "
        "A known failure was listed as expected. An outline was not tested.</small></p>"
    )
    return f'{key}<dl class="grid">{"".join(rows)}</dl>'


def _requirement_texts(run: Run) -> str:
    """The grid links to one case each, and has the sentences only as tips for a mouse."""
    entries = []
    for it in requirements().values():
        if it.level == "MUST":
            cases = "".join(
                f'<li>{_badge(result.status)} <a href="#{result.case.name}">{result.case.name}</a>'
                for result in run.results
                if it.id in result.case.requirements or it.id in result.failed_requirements
            )
            entries.append(_sentences((it.id,)) + (f"<ul>{cases}</ul>" if cases else ""))
    summary = "<summary>The text of every MUST, and all its cases</summary>"
    return f'<details class="musts">{summary}{"".join(entries)}</details>'


def _sections(run: Run) -> str:
    sections = groupby(run.results, lambda it: it.case.name.partition(".")[0])
    return "".join(
        f'<h3 class="section">{section}</h3>' + "".join(_case(run, it) for it in results)
        for section, results in sections
    )


def _case(run: Run, result: Result) -> str:
    case = result.case
    if result.status is Status.SKIPPED:
        body = f"<p>{_prose(result.message)}</p>{_evidence(result)}"
    elif result.status is Status.PASSED:
        body = _sentences(case.requirements) + _evidence(result)
    else:
        body = _fault(run, result) + (_evidence(result) if result.tried else "")
    refusals = " ".join(f"<code>{it}</code>" for it in case.refusals)
    named = " ".join(f"<span>{it}</span>" for it in case.requirements)
    about = f"Profile <code>{case.profile}</code>" + (f"; expects {refusals}" if refusals else "")
    # The id is inside, since a browser opens `details` to show what a link points to.
    return (
        f'<details class="case"><summary>{_badge(result.status)}'
        f"<span><b>{case.name.partition('.')[2]}</b> {_prose(case.summary)}</span>"
        f"<small>{named}</small></summary>"
        f'<div id="{case.name}"><p><small>{about}; {result.seconds:.2f} s</small></p>'
        f"{body}</div></details>"
    )
