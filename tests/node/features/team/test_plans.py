from datetime import timedelta

from tests.support import carry

OPEN, SHUT = "door state open", "door state shut"


def test_a_plan_commits_only_when_each_has_consented_to_that_version(pair, refused):
    ann, bob = pair.ann, pair.bob
    steps = ["self: do push", "bob@south: do pull"]
    first = ann.plan_propose("open it", steps=steps, goal=[OPEN]).id
    assert ann.plan_answer(first, "consent").status == "proposed"
    assert refused(ann.acting_as("bob").plan_answer, first, "consent") == "not-a-participant"
    pair.sync()
    assert [each.id for each in bob.briefing().awaiting] == [first]
    assert bob.plan_answer(first, "consent").status == "committed"
    assert [each.id for each in bob.briefing().commitments] == [first]

    assert refused(bob.plan_propose, "x", steps=steps, goal=[OPEN], revises=first) == "not-yours"
    second = ann.plan_propose("open it", steps=steps[::-1], goal=[OPEN], revises=first).id
    pair.sync()
    assert [each.status for each in bob.plans().plans] == ["superseded", "proposed"]
    assert refused(bob.plan_answer, first, "consent") == "closed"
    answered = bob.plan_answer(second, "refuse", reason="busy")
    assert (answered.status, answered.participants[0].reason) == ("refused", "busy")
    assert bob.plans(open=True).total == 0


def test_the_outcome_is_what_was_seen_after_the_plan_whatever_the_steps_did(pair, refused):
    ann = pair.ann
    earlier = ann.episode("looked", saw=[OPEN]).id
    plan = pair.agree("self: do push")
    performance = ann.perform(plan, {"push": lambda: None})
    assert [performance.tick(), performance.tick()] == ["running", "done"]
    assert ann.plans(plan).plans[0].outcome is None
    assert refused(ann.plan_review, plan, evidence=[earlier]) == "stale-evidence"
    assert refused(ann.plan_review, plan, evidence=[plan]) == "not-evidence"
    seen = ann.episode("pushed", saw=[SHUT]).id
    assert refused(pair.bob.plan_review, plan, evidence=[seen]) == "not-a-participant"
    assert ann.plan_review(plan, evidence=[seen], note="It worked!").outcome == "failed"

    again = ann.plan_propose("another title", steps=["self: do push"], goal=[OPEN])
    assert again.repeats == [plan] and plan[:12] in again.warnings[0]
    assert [each.id for each in ann.briefing().failed] == [plan]
    assert refused(ann.plan_review, again.id, evidence=[seen]) == "not-committed"


def test_a_hypothesis_keeps_its_id_across_experiments_and_beside_its_rivals(pair):
    def experiment(saw, *hypotheses):
        plan = pair.agree("self: do try", goal=(), hypotheses=hypotheses)
        seen = pair.ann.episode("tried", saw=[saw]).id
        return pair.ann.plan_review(plan, evidence=[seen]).hypotheses

    plate, lamp = experiment(OPEN, f"it's the plate => {OPEN}", f"it's the lamp => {SHUT}")
    assert (plate.finding, lamp.finding) == ("supported", "refuted")
    later = experiment(SHUT, f"it's the plate => {OPEN}", f"{lamp.id} => {SHUT}", f"new => {SHUT}")
    assert [each.id for each in later[:2]] == [plate.id, lamp.id]
    assert [each.finding for each in later] == ["refuted", "supported", "supported"]
    assert [each.status for each in later] == ["refuted", "refuted", "supported"]


def test_validation_checks_form_and_a_refused_plan_leaves_nothing(pair, refused):
    ann, push = pair.ann, ["self: do push"]
    before = ann.log(all=True)
    for options, code in [
        ({"steps": push}, "bad-plan"),
        ({"goal": [OPEN]}, "usage"),
        ({"steps": push * 65, "goal": [OPEN]}, "bad-plan"),
        ({"steps": ["self: handoff bob@south"], "goal": [OPEN]}, "bad-plan"),
        ({"steps": push, "hypotheses": [f"a => {OPEN}", f"b => {OPEN}"]}, "bad-plan"),
        ({"steps": push, "hypotheses": ["a", "b"]}, "bad-plan"),
        ({"steps": ["south: do push"], "goal": [OPEN]}, "bad-participant"),
        ({"steps": ["bob@nowhere: do push"], "goal": [OPEN]}, "unknown-node"),
    ]:
        assert refused(ann.plan_propose, "x", **options) == code, options
    assert ann.log(all=True) == before and ann.plans().total == 0
    assert ann.plan_propose("foolish", steps=push, goal=[OPEN, SHUT]).status == "proposed"


def test_participants_are_warned_of_a_broken_invariant_and_may_still_consent(pair):
    seen = pair.ann.episode("stood", saw=[OPEN, "plate state down"]).id
    why = pair.ann.mechanism(OPEN, "while", ["plate state down"], evidence=[seen]).id
    pair.ann.invariant("way out", keep=[OPEN], evidence=[why])
    pair.agree("bob@south: do leave => plate state up", goal=["bob place home"])
    briefing = pair.bob.briefing()
    assert [(i.name, i.owner) for i in briefing.commitments[0].breaks] == [("way out", "ann@north")]
    assert 'WARNING: It would break "way out"' in briefing.text


def test_waiting_on_each_other_is_noticed(pair):
    ring = "self: wait a is up", "self: do b => b is up", "bob@south: wait b is up"
    pair.agree(*ring, "bob@south: do a => a is up")
    assert pair.bob.plans().plans[0].deadlocked == ["ann@north", "bob@south"]
    pair.bob.claim("a", "is", "up")
    assert pair.bob.plans().plans[0].deadlocked == []


def test_two_nodes_perform_a_plan_with_a_hold_a_handoff_and_a_wait(pair):
    plan = pair.agree(
        *("self: hold press red", "self: handoff bob@south", "bob@south: do walk in"),
        *("self: wait bob place inside", "self: release", "self: do wave"),
    )
    calls, walked = [], iter([False, True])
    ann = pair.ann.perform(plan, {"press": calls.append, "wave": lambda: calls.append("wave")})
    bob = pair.bob.perform(plan, {"walk": lambda where: next(walked)})
    assert calls == []
    assert [bob.tick(), ann.tick(), ann.tick(), bob.tick()] == [
        "waiting",
        "running",
        *["waiting"] * 2,
    ]
    pair.sync()
    assert [bob.tick(), bob.tick(), bob.tick(), ann.tick()] == [*["running"] * 2, "done", "waiting"]
    assert (calls, ann.step, bob.step) == (["red"] * 3, 3, None)
    pair.bob.claim("bob", "place", "inside")
    pair.sync()
    assert [ann.tick(), ann.tick()] == ["running", "done"]
    assert calls[3:] == ["wave"]


def test_a_wait_asks_the_host_before_it_asks_beliefs(pair):
    pair.ann.claim("door", "state", "open")
    seen = {("door", "state"): "shut"}
    plan = pair.agree(f"self: wait {OPEN}")
    performance = pair.ann.perform(plan, {}, sense=lambda *key: seen.get(key))
    assert performance.tick() == "waiting"
    seen.clear()
    assert performance.tick() == "done"


def test_a_performance_stops_for_good_when_anyone_takes_consent_back(pair):
    plan = pair.agree("self: hold press red", "self: wait a b c", "bob@south: do walk")
    calls = []
    performance = pair.ann.perform(plan, {"press": calls.append})
    performance.tick()
    for answer in ("refuse", "consent"):
        pair.bob.plan_answer(plan, answer)
        carry(pair.bob, pair.ann)
        assert (performance.tick(), calls) == ("stopped", ["red"])


def test_a_received_procedure_is_inert_until_the_operator_adopts_it(pair, refused):
    ann, bob = pair.ann, pair.bob
    steps, goal = ["$doer: do push $door"], ["$door state open"]
    procedure = ann.procedure_add("push", steps=steps, goal=goal).id
    use = {"procedure": procedure, "bind": ["doer=bob@south", "door=gate"]}
    plan = pair.agree(goal=(), **use)
    pushed = []
    assert refused(bob.perform, plan, {"push": pushed.append}) == "not-adopted"
    assert refused(bob.plan_propose, "x", **use) == "not-adopted"
    assert refused(ann.plan_propose, "x", procedure=procedure, bind=["door=x"]) == "bad-binding"
    assert refused(bob.acting_as("bob", role="agent").procedure_adopt, procedure) == "operator-only"

    assert bob.procedure_adopt(procedure).adopted
    bob.rebuild()
    assert refused(bob.perform, plan, {}) == "unknown-action"
    assert (bob.perform(plan, {"push": pushed.append}).tick(), pushed) == ("running", ["gate"])
    performance = bob.perform(plan, {"push": pushed.append})
    bob.procedure_adopt(procedure, undo=True)
    assert (performance.tick(), pushed) == ("stopped", ["gate"])


def test_one_success_is_not_recorded_like_two(pair):
    ann = pair.ann
    procedure = ann.procedure_add("push", steps=["$a: do push"], goal=[OPEN]).id
    record = []
    for saw in (SHUT, OPEN, OPEN):
        plan = pair.agree(goal=(), procedure=procedure, bind=["a=self"])
        ann.plan_review(plan, evidence=[ann.episode("pushed", saw=[saw]).id])
        [now] = ann.procedures().procedures
        record.append((now.proven, now.successes, now.failures))
    assert record == [("never", 0, 1), ("once", 1, 1), ("repeatedly", 2, 1)]


def test_the_command_line_shows_every_layer_and_keeps_text_as_text(pair, cli):
    ann, odd = pair.ann, "[bold]\x1b[2J"
    plan = pair.agree("self: do push", hypotheses=[f"{odd} => {OPEN}", f"b => {SHUT}"])
    seen = ann.episode(odd, saw=[OPEN]).id
    ann.plan_review(plan, evidence=[seen], note=odd)
    ann.mechanism(OPEN, "after", [f"a b {odd}"], evidence=[seen])
    ann.procedure_add(odd, steps=["$a: release"], goal=[OPEN])
    for command in ("plans", "episodes", "mechanisms", "procedures", "briefing"):
        shown = cli(ann.home, command).out
        assert "[bold]" in shown and "\x1b" not in shown, command
    assert cli.json(ann.home, "plans", plan[:8])["plans"][0]["outcome"] == "achieved"
    assert "No such plan" in cli(pair.bob.home, "plans", "--area", "elsewhere").out


def test_the_operators_word_on_a_procedure_cannot_be_erased(node, refused):
    procedure = node.procedure_add("push", steps=["$a: do push"], goal=[OPEN]).id
    node.procedure_adopt(procedure, undo=True)
    [ruling] = node.log(kind="adoption").emissions
    assert refused(node.acting_as(node.actor, role="agent").erase, ruling.id) == "not-erasable"
    node.key_rotate()
    assert not node.procedures().procedures[0].adopted
    assert node.procedure_adopt(procedure).adopted


def test_ended_plans_are_listed_by_when_they_ended(make_node, clock):
    node, hour = make_node("desk", clock), timedelta(hours=1)
    plan = node.plan_propose("open it", steps=["self: do push"], goal=[OPEN]).id
    clock.advance(7200)
    assert node.plans(ended=hour).total == 0
    node.plan_answer(plan, "refuse")
    assert [each.id for each in node.plans(ended=hour).plans] == [plan]
    clock.advance(7200)
    assert node.plans(ended=hour).total == 0
