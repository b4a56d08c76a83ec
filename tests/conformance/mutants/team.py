"""Faults in team memory, plans and procedures."""

from sayso.features.team.rules import records
from tests.conformance.mutants.patching import mutant, returning, setting

BOARD = "sayso.features.team.rules.board:Board"

returning("lets-anyone-take-a-step", "TEAM-2", "sayso.features.team.rules.records:is_address", True)


@mutant("TEAM-4", f"{BOARD}._counts")
def takes_agreement_for_evidence(real, board, record, *arguments):
    agreed = isinstance(record.body, records.Mechanism) and record.sources
    return bool(agreed) or real(board, record, *arguments)


setting("promotes-from-any-rung", "TEAM-5", "sayso.features.team.rules.board:RUNG_BELOW", {})


@mutant("TEAM-7", f"{BOARD}._standing")
def takes_proposing_for_consent(real, *arguments):
    standing = real(*arguments)
    waiting = set(standing.plan.participants) - {standing.record.who, *standing.answers}
    agreed = standing.status == "proposed" and not waiting
    return standing._replace(status="committed") if agreed else standing


@mutant("TEAM-8", f"{BOARD}.of")
def lets_consent_hide_a_refusal(real, board, kind, *arguments):
    found = list(real(board, kind, *arguments))
    if kind is not records.Answer:
        return found
    willing = {record.who for record, answer in found if answer.consent}
    return [(record, it) for record, it in found if it.consent or record.who not in willing]


@mutant("TEAM-9", f"{BOARD}._standing")
def lets_anyone_supersede_a_plan(real, board, record, plan, is_revised):
    revised = any(it.revises == record.id for _, it in board.of(records.Plan))
    return real(board, record, plan, revised)


@mutant("TEAM-10", f"{BOARD}._standing")
def gives_a_plan_the_benefit_of_the_doubt(real, *arguments):
    standing = real(*arguments)
    return standing._replace(outcome="achieved") if standing.outcome == "inconclusive" else standing


@mutant("TEAM-11", f"{BOARD}._standing")
def never_refutes(real, *arguments):
    standing = real(*arguments)
    return standing._replace(
        findings={k: v for k, v in standing.findings.items() if v != "refuted"}
    )


@mutant("TEAM-12", "sayso.features.team.rules.foresight:_needs")
def overlooks_what_an_invariant_rests_on(real, keep, mechanisms):
    return real(keep, [])


returning("sees-no-deadlock", "TEAM-14", "sayso.features.team.rules.foresight:_deadlocked", set())


@mutant("TEAM-15", f"{BOARD}._standing")
def counts_one_success_twice(real, *arguments):
    standing = real(*arguments)
    return standing._replace(evidence=frozenset([standing.record.id]))


returning(
    "performs-any-steps-under-a-procedures-name", "TEAM-16", f"{BOARD}.follows_procedure", True
)


@mutant("TEAM-17", "sayso.features.team.rules.records:record_of")
def acts_on_a_consent_that_it_received(real, *arguments, **options):
    return real(*arguments, **options)._replace(here=True)


@mutant("TEAM-18", "sayso.features.team.rules.interpreter:Interpreter.tick")
def waits_for_nothing(real, interpreter, is_met, *arguments):
    return real(interpreter, lambda conditions: True, *arguments)
