"""Makes the sample of the newest storage format, in `tests/release/`: `python -m tools.freeze`.

Run it again whenever that format changes, until it is released. Then raise `_RELEASED`, as later
versions have to open what it made.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir
from datetime import timedelta
from pathlib import Path

from sayso import Node
from sayso.common import times
from sayso.common.caller import Caller
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso_router.home import Home
from sayso_router.router import Environment
from sayso_router.store.layout import FORMAT
from tests.release.groups import join_groups
from tests.release.sample import NOW, recount
from tests.support import Clock, carry, items_of, node_on, packet_of
from tools.freeze_hub import freeze_hub

_RELEASED = 2
_DAY = timedelta(days=1)
_OPEN, _SHUT = "door state open", "door state shut"


class Story:
    """Gives `home` something of every sort that a user can store. `lab` is its trusted peer."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.clock, self.folder, self.stack = Clock(), folder, stack
        self.home, self.lab, self.odd, self.lost = (
            stack.enter_context(node_on(self.clock, folder / name, name, "ana"))
            for name in ("home", "lab", "odd", "lost")
        )
        for each in (self.lab, self.odd, self.lost):
            carry(each, self.home)
            carry(self.home, each)

    def tell(self) -> dict[str, str]:
        """Returns the secrets that the node has handed out, and keeps only the hashes of."""
        self.join_groups()
        self.federate()
        self.claim()
        self.judge()
        self.mail()
        self.lose_a_node()
        self.home.key_rotate()
        self.govern()
        self.plan()
        assert self.clock.now < NOW
        self.clock.now = NOW
        self.meet()
        return {
            "token": self.home.token_create("bot", ttl=_DAY).token,
            "ticket": self.home.invite(endpoints=["127.0.0.1:7450"], areas=["ops.*"]).ticket,
        }

    def step(self, node: Node, *statement: object, **options: object) -> str:
        self.clock.advance(60)
        proposal = node.claim(*statement, **options).proposal
        carry(node, self.home)
        return proposal

    def join_groups(self) -> None:
        """It comes first, since `home` serves in it and would dial any link that it had."""
        others = (node_on(self.clock, self.folder / n, n, "ana") for n in ("bea", "cid", "dot"))
        join_groups(self.home, *map(self.stack.enter_context, others))
        self.home.note("The shop closes on Sundays", area="acme.shop")
        self.home.announce("The shop is moving", area="acme.shop", ttl=_DAY)

    def federate(self) -> None:
        home, lab = self.home, self.lab
        home.trust("lab", weight=2, each_actor=True)
        home.trust("lost", areas=["general", "ops.*"], voice="allies")
        home.trust("ana@odd")
        home.untrust("ana@odd")
        home.nick("odd", "stranger")
        home.quota(link_per_second=9000, custody_per_link=500)
        home.grace(period=3 * _DAY)
        home.card(transit=True, neighbours=False, endpoints=["home.example:7450"])
        with lab.serving(listen="127.0.0.1:0"):
            home.join(lab.invite().ticket, areas=["general", "ops.*"])
            home.sync()
        home.link_set("lab", write=["*"], rate=500, uplink=True)

    def claim(self) -> None:
        home, lab, step = self.home, self.lab, self.step
        step(home, "api", "port", 80)
        port = step(home, "api", "port", 443, method="probe", source="netstat", confidence=90)
        step(lab, "API", "port", 8443)
        step(home, "café ☕", "menu", {"price": 2.5, "sizes": [1, None, True]}, area="ops.food")
        step(home, "api", "status", "up", ttl=36500 * _DAY)
        start = times.moment(NOW) + _DAY
        step(home, "api", "frozen", True, valid_from=start, valid_until=start + _DAY)
        step(home, "diary", "entry", "stays here", area="local.diary")
        for tag in ("public", "stable"):
            step(home, "api", "tag", tag, also=True)
        seen = home.observe("api", "certificate", "valid").observation
        home.propose("api", "secure", True, evidence=[seen, port])
        home.note("Run the migrations first", about="api")
        self.cite()
        home.retract(step(home, "api", "owner", "nobody"), reason="a slip")
        step(home.acting_as("ana", session="rash"), "api", "status", "down")
        home.retract_session("rash")
        home.erase(step(home, "db", "password", "hunter2"))
        home.erase(step(lab, "db", "rumour", "unkind"), local=True)
        lab.erase(step(lab, "db", "pin", "hidden for a while"))

    def cite(self) -> None:
        repository = self.folder / "shop"
        subprocess.run(["git", "init", "-q", repository], check=True)
        (repository / "kiln.txt").write_text("at night\n")
        with chdir(repository):
            noted = self.home.note("The kiln runs at night", cite=["kiln.txt"], area="general")
        agent = self.home.acting_as("bo", role="agent")
        agent.note("The kiln runs by day", replaces=noted.proposal)

    def judge(self) -> None:
        home, odd, step = self.home, self.odd, self.step
        home.publish(areas=["ops.*"])
        home.decide(step(odd, "sky", "colour", "blue"), "accept", reason="I looked")
        for name, verdict, subject in (
            ("wary", "reject", "sky"),
            ("keen", "accept", "tree"),
            ("rash", "accept", "wall"),
        ):
            asked = step(odd, subject, "height", 100)
            answer = {"verdict": verdict, "reason": "a guess"}
            home.consult_with(lambda _, answer=answer: answer, [asked], name=name)
        home.unconsult("rash")
        step(odd, "sea", "colour", "green", area="ops.sea")
        for subject in ("db", "cache"):
            for actor in ("bo", "cy"):
                step(self.lab.acting_as(actor), subject, "keeper", actor)
        home.resolve("db", "keeper", "cy", reason="She has the keys")

    def mail(self) -> None:
        home, lab = self.home, self.lab
        home.send("lab", "Delivered")
        home.send("lab", "Never sent", ttl=timedelta(seconds=1))
        self.clock.advance(600)
        carry(home, lab)
        for text in ("Dealt with", "Read me"):
            lab.send("ana@home", text)
        carry(lab, home)
        home.ack([home.inbox().messages[0].id])
        home.send("lab", "Still on its way")
        # It is sealed to the key that the rotation is about to retire.
        self.odd.send("home", "Late")
        self.odd.pack(self.folder / "late.packet")

    def lose_a_node(self) -> None:
        """A copy forks its stream, and is cut off. A damaged packet is refused."""
        home, lost = self.home, self.lost
        self.step(lost, "van", "place", "depot")
        copy = self.folder / "copy"
        lost.backup(self.folder / "backup")
        copy.mkdir()
        shutil.copy(self.folder / "backup", Home(copy).store)
        router = Home(copy).open(Environment(now=lambda: self.clock.now))
        thief = self.stack.enter_context(
            with_context(Node, Context(Caller(copy, "ana", None, "operator"), router))
        )
        self.step(lost, "van", "fuel", "full")
        self.step(thief, "van", "fuel", "sold")
        [first, _] = home.log(author="lost", area="general", limit=2).emissions
        home.key_revoke(root=Home(lost.home).root_file, cut=first.id)
        item = items_of(self.lab)[-1]
        damaged = item._replace(envelope=item.envelope[:-8] + bytes(8))
        home.unpack(packet_of(self.folder / "damaged.packet", [damaged]))

    def govern(self) -> None:
        home = self.home
        for number in range(4):
            for actor in ("bo", "cy", "di"):
                wrong = actor == "di" and number < 3
                state = ("up", "down")[(number + wrong) % 2]
                self.step(self.lab.acting_as(actor), f"host-{number}", "state", state)
        home.block("spam@stranger", keep_existing=True)
        home.block("eve@lab", areas=["ops.*"])
        home.ontology_predicate("port", schema='{"type": "integer"}', stale_after=9 * _DAY)
        home.ontology_predicate("tag", many=True, note="In lower case")
        home.ontology_predicate("fuel", latest=True)
        home.ontology_subject("api", note="The public one")
        home.ontology_subject("db", note="Soon removed")
        home.ontology_subject("db", remove=True)
        home.ontology_same_as("API", "api")
        home.ontology_distinct("api", "db")
        home.ontology_claims(on=True)
        home.claim("lorry", "same_as", "van")
        home.policy_rule("releases", predicate="release", voices=2)
        home.policy_rule("guesses", method="guess*", confidence_below=50, verdict="defer")
        home.policy_rule("sure", area="ops.*", confidence_from=95, weight=3)
        home.policy_rule("editor", author="bo@lab", may_replace=True)
        home.claim("api", "release", 2)
        home.claim("api", "users", 9, method="guessed", confidence=10)
        home.policy_learn()

    def plan(self) -> None:
        home = self.home
        seen = home.episode("press red", saw=[_OPEN, "plate state down"], place="hall").id
        why = home.mechanism(_OPEN, "while", ["plate state down"], evidence=[seen]).id
        home.invariant("the door stays open", keep=[_OPEN], evidence=[why])
        home.goal("Get everyone out", until=["ana place outside"])
        home.procedure_adopt(home.procedure_add("open", steps=["$a: do push"], goal=[_OPEN]).id)
        leave = home.plan_propose("leave", steps=["self: do walk"], goal=["ana place outside"])
        home.plan_answer(leave.id, "consent")
        guesses = [f"the plate => {_OPEN}", f"the lamp => {_SHUT}"]
        trial = home.plan_propose("try", steps=["self: do try"], hypotheses=guesses)
        home.plan_answer(trial.id, "consent")
        home.plan_review(trial.id, evidence=[home.episode("tried", saw=[_OPEN]).id], note="Done")

    def meet(self) -> None:
        home = self.home
        for node in (home, self.lab):
            agent = node.acting_as("bo", session="shift")
            agent.hold(task="Move the database", note="Until noon", ttl=_DAY)
            agent.release(agent.hold(task="Water the plants").hold)
            agent.announce("The build is red", ttl=_DAY)
            agent.announce("Try the other key", handoff=True)
        carry(self.lab, home)
        home.probe_add("api", "health", ["echo", "up"])
        home.acting_as("bo", session="shift").boot(task="Tidy up")
        home.probe_add("api", "process", process="no-such-program")
        home.probe_add("api", "lock", file="/no/such/file", area="general")
        with self.lab.serving(listen="127.0.0.1:0") as address:
            home.probe_add("lab", "port", port=address)
            home.probe_add("lab", "page", http=f"http://{address}/")


def main() -> None:
    if FORMAT <= _RELEASED:
        sys.exit(f"format {FORMAT} has been released, so its sample has to stay as it is")
    target = Path(__file__).resolve().parents[1] / "tests" / "release" / f"format-{FORMAT}"
    target.mkdir(exist_ok=True)
    # A probe keeps its working folder, and the sample should hold no path of its maker's.
    with tempfile.TemporaryDirectory() as folder, chdir("/"):
        with ExitStack() as stack:
            story = Story(Path(folder), stack)
            secrets, node = story.tell(), story.home
            told = recount(node)
            node.pack(target / "sample.packet")
            node.backup(node.home / "backup")
            for name in ("beliefs.csv", "beliefs.jsonl"):
                node.export(node.home / name)
            node.key_export_root(node.home / "exported.key", keep=True)
            shutil.move(story.folder / "late.packet", node.home)
            (node.home / "secrets.json").write_text(json.dumps(secrets))
        for each in Home(node.home).replaced():  # The first format has a sample of its own.
            shutil.rmtree(each.path)
        shutil.make_archive(str(target / "home"), "gztar", node.home, owner="root", group="root")
    text = json.dumps(told, indent=1, ensure_ascii=False)
    (target / "expected.json").write_text(text + "\n", encoding="utf-8")
    freeze_hub(target)


if __name__ == "__main__":
    main()
