"""Faults in team memory, plans and procedures."""

from sayso.features.team.rules import records
from tests.conformance.mutants.patching import mutant, returning, setting

STATE = "sayso.features.team.rules.state:TeamState"

returning("lets-anyone-take-a-step", "TEAM-2", "sayso.features.team.rules.records:is_address", True)


@mutant("TEAM-4", f"{STATE}._counts")
def takes_agreement_for_evidence(real, team, record, *arguments):
    agreed = isinstance(record.body, records.MechanismBody) and record.sources
    return bool(agreed) or real(team, record, *arguments)


setting("promotes-from-any-rung", "TEAM-5", "sayso.features.team.rules.state:PROMOTED_FROM", {})


@mutant("TEAM-7", f"{STATE}._plan_state")
def takes_proposing_for_consent(real, *arguments):
    state = real(*arguments)
    waiting = set(state.body.participants) - {state.record.author, *state.answers}
    agreed = state.status == "proposed" and not waiting
    return state._replace(status="committed") if agreed else state


@mutant("TEAM-8", f"{STATE}.of")
def lets_consent_hide_a_refusal(real, team, kind, *arguments):
    found = list(real(team, kind, *arguments))
    if kind is not records.AnswerBody:
        return found
    willing = {record.author for record, answer in found if answer.consent}
    return [(record, it) for record, it in found if it.consent or record.author not in willing]


@mutant("TEAM-9", f"{STATE}._plan_state")
def lets_anyone_supersede_a_plan(real, team, record, plan, is_revised):
    revised = any(it.revises == record.id for _, it in team.of(records.PlanBody))
    return real(team, record, plan, revised)


@mutant("TEAM-10", f"{STATE}._plan_state")
def gives_a_plan_the_benefit_of_the_doubt(real, *arguments):
    state = real(*arguments)
    return state._replace(outcome="achieved") if state.outcome == "inconclusive" else state


@mutant("TEAM-11", f"{STATE}._plan_state")
def never_refutes(real, *arguments):
    state = real(*arguments)
    return state._replace(findings={k: v for k, v in state.findings.items() if v != "refuted"})


@mutant("TEAM-12", "sayso.features.team.rules.flags:_needs")
def overlooks_what_an_invariant_rests_on(real, keep, mechanisms):
    return real(keep, [])


returning("sees-no-deadlock", "TEAM-14", "sayso.features.team.rules.flags:_deadlocked", set())


@mutant("TEAM-15", f"{STATE}._plan_state")
def counts_one_success_twice(real, *arguments):
    state = real(*arguments)
    return state._replace(evidence=frozenset([state.record.id]))


returning(
    "performs-any-steps-under-a-procedures-name", "TEAM-16", f"{STATE}.follows_procedure", True
)


@mutant("TEAM-17", "sayso.features.team.store:read_record")
def acts_on_a_consent_that_it_received(real, proposal, repeats, here):
    return real(proposal, repeats, True)


@mutant("TEAM-18", "sayso.features.team.rules.interpreter:Interpreter.tick")
def waits_for_nothing(real, interpreter, is_met, *arguments):
    return real(interpreter, lambda conditions: True, *arguments)
