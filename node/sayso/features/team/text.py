"""What the commands for team memory and plans print."""

from collections.abc import Sequence

from sayso.common.quoting import age, plural, short
from sayso.core.page import BAD, FAINT, GOOD, STRONG, WARN, Page, Span
from sayso.features.team import results

_STYLES = {
    **dict.fromkeys(("committed", "achieved", "consent", "supported"), GOOD),
    **dict.fromkeys(("refused", "failed", "refuse", "refuted"), BAD),
}


def show_briefing(page: Page, result: results.Briefing) -> None:
    for line in result.text.split("\n"):
        style = STRONG if line.endswith(":") else FAINT
        page.line(line if line.startswith("- ") else (line, style))


def show_recorded(page: Page, result: results.Recorded) -> None:
    page.line(("Recorded", GOOD), f" in {page.area(result.area)}: {short(result.id)}")
    if not result.counts:
        page.line(("It does not count on this node: `sayso pending` shows the reason.", WARN))


def show_episodes(page: Page, result: results.Episodes) -> None:
    for each in result.episodes:
        page.line(*_heading(each, each.action), _byline(each, each.place))
        for seen in each.saw:
            page.line(f"  saw {seen}", ("  changed" if seen in each.changed else "", WARN))
    _footer(page, result.episodes, result.total, "episode", "episode")


def show_mechanisms(page: Page, result: results.Mechanisms) -> None:
    for each in result.mechanisms:
        link = " only while " if each.mode == "while" else " after "
        page.line(*_heading(each, each.effect), link, " and ".join(each.causes))
        page.line(
            f"  episodes: {each.confirmed} for, ",
            (f"{each.contradicted} against", BAD if each.contradicted else ""),
            (f"  {each.author}, from {', '.join(map(short, each.evidence))}", FAINT),
        )
    _footer(page, result.mechanisms, result.total, "mechanism", "mechanism")


def show_procedure_adopt(page: Page, result: results.Procedure) -> None:
    state = ("  adopted", GOOD) if result.adopted else ("  inert", WARN)
    page.line(*_heading(result, result.name), state, _byline(result))
    _steps(page, result.goal, result.steps)
    page.line(
        f"  {plural(result.successes, 'success', 'successes')},"
        f" {plural(result.failures, 'failure')}",
        ("  once may be luck" if result.proven == "once" else "", WARN),
    )


def show_procedures(page: Page, result: results.Procedures) -> None:
    for each in result.procedures:
        show_procedure_adopt(page, each)
    _footer(page, result.procedures, result.total, "procedure", "procedure add")


def show_plan(page: Page, plan: results.Plan) -> None:
    state = plan.outcome or plan.status
    page.line(*_heading(plan, plan.title), (f"  {state}", _STYLES.get(state, WARN)), _byline(plan))
    _steps(page, plan.goal, plan.steps)
    for rival in plan.hypotheses:
        page.line(
            f"  hypothesis {rival.text or short(rival.id)} => {' and '.join(rival.predicts)}",
            (f"  {rival.finding}", _STYLES.get(rival.finding, FAINT)),
        )
    for each in plan.participants:
        answer = each.answer or "no answer yet"
        reason = f" ({each.reason})" if each.reason else ""
        page.line(f"  {each.who}: ", (answer, _STYLES.get(answer, FAINT)), reason)
    for review in plan.reviews:
        cited = ", ".join(map(short, review.evidence))
        note = f": {review.note}" if review.note else ""
        page.line(f"  reviewed by {review.author} on {cited}{note}")
    if plan.revised_by:
        page.line(f"  revised by plan {short(plan.revised_by)}")
    for warning in plan.warnings:
        page.line((f"  Warning: {warning}", WARN))


def show_plan_propose(page: Page, result: results.Plan) -> None:
    show_plan(page, result)
    page.hint(
        f"Each participant answers for itself: `sayso plan answer {short(result.id)} consent`."
    )


def show_plans(page: Page, result: results.Plans) -> None:
    for each in result.plans:
        show_plan(page, each)
    _footer(page, result.plans, result.total, "plan", "plan propose")


def _heading(record: results.Record, title: str) -> list[Span]:
    return [(f"{short(record.id)}  ", FAINT), (title, STRONG)]


def _byline(record: results.Record, place: str | None = None) -> Span:
    return f"  {record.author}{f' at {place}' if place else ''}, {age(record.time)}", FAINT


def _steps(page: Page, goal: Sequence[str], steps: Sequence[str]) -> None:
    if goal:
        page.line(f"  goal {' and '.join(goal)}")
    for number, step in enumerate(steps, start=1):
        page.line((f"  {number}. ", FAINT), step)


def _footer(page: Page, shown: Sequence[object], total: int, noun: str, command: str) -> None:
    if not total:
        page.hint(
            f"No such {noun} counts here. `sayso {command}` records one, and `sayso pending`"
            " lists any that await trust."
        )
    elif total > len(shown):
        page.hint(f"The latest {len(shown):,} of {total:,}; --all lists the rest.")
