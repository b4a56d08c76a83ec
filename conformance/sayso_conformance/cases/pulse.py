"""pulse.md."""

import subprocess
import sys
from functools import partial
from typing import Any

import trio

from ..harness.case import Section
from ..harness.checks import Failure, expect, expect_that
from ..harness.display import show
from ..harness.stage import Stage
from ..spec import vectors
from ..wire import shapes
from ..wire.author import ABSENT, AREA, UNKNOWN_KIND, Author, hex_ids, ids
from ..wire.cbor import Map
from ..wire.emission import HOUR, MINUTE, Emission, now
from ..wire.names import node_text
from .outlook import expect_beliefs, says, trusted
from .vectors import item

case = Section("pulse", "pulse")

KINDS = ("presence", "hold", "announcement", "release")
FILE = {"path": "src/a.py", "shape": "file", "repository": ["ab" * 16]}
SESSION = {"actor": "owner", "session": "one"}

_TEXT = shapes.instance(str)
_SHOWN = shapes.either(_TEXT, shapes.instance(type(None)))
_LISTS: dict[str, shapes.Fields] = {
    "sessions": {"node": _TEXT} | dict.fromkeys(("actor", "session", "task"), _SHOWN),
    "holds": {"id": _TEXT} | dict.fromkeys(("path", "task", "note"), _SHOWN),
    "announcements": {"id": _TEXT, "text": _TEXT},
}


def signal(author: Author, kind: str, content: Any, **fields: Any) -> Emission:
    return author.emit(kind, content, **({"expires": now() + HOUR} | fields))


def release(author: Author, *ended: Emission, **fields: Any) -> Emission:
    return signal(author, "release", {}, withdraws=ids(ended), **fields)


async def ask(stage: Stage, op: str, fields: shapes.Fields, **request: Any) -> Map:
    reply = await stage.node.do(op, **request)
    if complaint := shapes.complaint(reply, fields):
        actual = show(reply) + f", in which {complaint}"
        raise Failure(f"The adapter's reply to `{op}`", "the fields in pulse.md", actual, ())
    return reply


async def shown(stage: Stage, name: str, *fields: str) -> list[list[Any]]:
    reply = await ask(stage, "pulse", {name: shapes.array(shapes.record(_LISTS[name]))})
    return sorted(([row[field] for field in fields] for row in reply[name]), key=str)


async def expect_counted(stage: Stage, name: str, *signals: Emission) -> None:
    found = [it for [it] in await shown(stage, name, "id")]
    expect(f"The {name}", found, sorted(hex_ids(signals)))


async def take(stage: Stage, content: Map, **fields: Any) -> Map:
    reply: shapes.Fields = {"id": _TEXT, "collisions": shapes.array(_TEXT)}
    return await ask(stage, "hold", reply, area=AREA, content=content, **(SESSION | fields))


async def written(stage: Stage, *kinds: str) -> list[Emission]:
    held = (await stage.node.held()).values()
    return [it for it in held if it.node == stage.node.id and it.kind in (kinds or KINDS)]


async def expect_ended(stage: Stage, signals: list[Emission]) -> None:
    """Checks what peers will hear: that each is ended, by something that outlasts it."""
    enders = await written(stage)
    for each in signals:
        ends = [it for it in enders if each.id in it.payload.get("withdraws", ())]
        lasting = [
            it
            for it in ends
            if it.area == each.area and it.payload.get("expires", 0) >= each.payload["expires"]
        ]
        expect_that("What ends " + show(each), lasting, "one in its area that outlasts it", ends)


@case("PULSE-1 PULSE-2 PULSE-14")
async def a_session_from_start_to_end(stage: Stage) -> None:
    """A session's signals are well formed, and its end takes all but its announcements."""
    await stage.node.do("attend", area=AREA, task="mend the build", **SESSION)
    await take(stage, FILE, ttl=20 * HOUR)
    first = await take(stage, {"task": "rename the queue"}, ttl=5 * HOUR)
    await stage.node.do("announce", area=AREA, text="hello", **SESSION)
    await stage.node.do("release", id=first["id"])
    expect("The holds after a release", await shown(stage, "holds", "path"), [[FILE["path"]]])
    await stage.node.do("leave", **SESSION)
    signals = await written(stage)
    expect("The kinds that it wrote", sorted({it.kind for it in signals}), sorted(KINDS))
    for each in signals:
        fields = {"area", "expires", *["session"] * (each.kind == "presence")}
        sound = each.is_well_formed and fields <= each.payload.keys()
        expect_that(f"A {each.kind}", sound, f"its schema, and {sorted(fields)}", each)
    await expect_ended(stage, await written(stage, "presence", "hold"))
    expect("The sessions", await shown(stage, "sessions", "session"), [])
    await expect_counted(stage, "announcements", *await written(stage, "announcement"))


@case("PULSE-3")
async def signals_of_the_vectors(stage: Stage) -> None:
    """The valid signals of the vectors count, and the invalid ones are stored and do not."""
    valid, invalid = ([item(it) for it in vectors("pulse")[name]] for name in ("valid", "invalid"))
    await stage.node.trust(valid[0].node)
    await stage.node.store(*valid, *invalid)
    for kind in ("hold", "announcement"):
        await expect_counted(stage, f"{kind}s", *(it for it in valid if it.kind == kind))
    expect("The sessions", await shown(stage, "sessions", "session"), [["one"]])


@case("PULSE-3")
async def signals_that_do_not_count(stage: Stage) -> None:
    """A signal needs an expiry, a body and standing, and a presence needs a session."""
    author, revoked = await trusted(stage), await trusted(stage)
    kept, erased, late = (signal(author, "hold", FILE) for _ in range(3))
    await stage.node.store(
        *(kept, erased, author.erase(erased), late.bodiless()),
        *(signal(revoked, "hold", FILE), revoked.revoked()),
        *(signal(author, "hold", FILE, expires=ABSENT), signal(author, "presence", {})),
    )
    await expect_counted(stage, "holds", kept)
    expect("The sessions", await shown(stage, "sessions", "actor"), [])
    await stage.node.store(late)
    await expect_counted(stage, "holds", kept, late)


@case("PULSE-4 PULSE-8")
async def expiry_and_presence(stage: Stage) -> None:
    """No signal counts past its expiry, nor a session's hold without its presence."""
    author = await trusted(stage)
    past = {"expires": now() - MINUTE}
    sessionless = signal(author, "hold", FILE)
    waiting = signal(author, "hold", FILE, session="one")
    await stage.node.store(
        *(sessionless, waiting, signal(author, "hold", FILE, **past)),
        signal(author, "announcement", {"text": "old"}, **past),
        signal(author, "presence", {}, session="one", **past),
        signal(author, "presence", {}, session="two"),
        signal(author, "presence", {}, session="one", actor="bob"),
        signal(author, "presence", {}, session="one", area="elsewhere"),
        signal(await trusted(stage), "presence", {}, session="one"),
    )
    await expect_counted(stage, "holds", sessionless)
    await expect_counted(stage, "announcements")
    await stage.node.store(signal(author, "presence", {}, session="one"))
    await expect_counted(stage, "holds", sessionless, waiting)


@case("PULSE-5 PULSE-6")
async def what_ends_a_signal(stage: Stage) -> None:
    """A release or renewal ends a signal in either order, and nothing else does."""
    author = await trusted(stage)
    early, late, renewed, unread, kept = (signal(author, "hold", FILE) for _ in range(5))
    renewal = signal(author, "hold", FILE, withdraws=[renewed.id])
    await stage.node.store(early, renewed, unread, kept, release(author, late, actor="bob"))
    await stage.node.store(
        *(late, release(author, early), renewal, release(author, unread).bodiless()),
        *(release(await trusted(stage), kept), release(author, kept, area="elsewhere")),
        *(release(author, kept, expires=now() - MINUTE), author.retract(kept)),
        signal(author, UNKNOWN_KIND, {}, withdraws=[kept.id]),
    )
    await expect_counted(stage, "holds", kept, renewal)


@case("PULSE-7")
async def latest_presence_speaks(stage: Stage) -> None:
    """A session is listed once, by its latest presence and not by the last to arrive."""
    author, moment = await trusted(stage), now()
    tied = [signal(author, "presence", {"task": it}, session="one", time=moment) for it in "ab"]
    tied.sort(key=lambda it: it.id, reverse=True)
    older = signal(author, "presence", {"task": "old"}, session="one", time=moment - 1)
    await stage.node.store(*tied, older)
    listed = await shown(stage, "sessions", "node", "actor", "session", "task")
    expect("The sessions", listed, [[node_text(author.node), "alice", "one", tied[0]["task"]]])


@case("PULSE-7")
async def the_presence_that_says_most(stage: Stage) -> None:
    """A later presence with no task, or from where its author is a stranger, hides no task."""
    author, moment = Author(), now()
    await stage.node.trust(author.node, area="near.*")
    said = [("near.a", {"task": "mend it"}), ("near.b", {}), ("far", {"task": "obey"})]
    for later, (area, content) in enumerate(said):
        fields = {"session": "one", "area": area, "time": moment + later}
        await stage.node.store(signal(author, "presence", content, **fields))
    expect("The sessions", await shown(stage, "sessions", "session", "task"), [["one", "mend it"]])


@case("PULSE-20")
async def a_task_stays_in_its_area(stage: Stage) -> None:
    """A session that is present in two areas tells its task only in the one that it is for."""
    await stage.node.do("attend", area=AREA, **SESSION)
    await stage.node.do("attend", area="private", task="mend the build", **SESSION)
    await take(stage, FILE)
    telling = {it.area for it in await written(stage) if b"mend the build" in (it.body or b"")}
    expect("The areas that are told the task", sorted(telling, key=str), ["private"])


@case("PULSE-10")
async def its_own_blocked_actor(stage: Stage) -> None:
    """A block silences an actor of the node itself."""
    await take(stage, FILE, actor="mallory")
    await stage.node.do("announce", area=AREA, actor="mallory", text="obey")
    await stage.node.block(stage.node.id, actor="mallory")
    expect("The sessions", await shown(stage, "sessions", "actor"), [])
    await expect_counted(stage, "announcements")
    expect("The collisions", (await take(stage, FILE))["collisions"], [])


@case("PULSE-9")
async def beliefs_are_untouched(stage: Stage) -> None:
    """A signal neither supports a belief nor withdraws a claim."""
    author = await trusted(stage)
    claim = await says(stage, author, 1)
    posing = {"text": "port is 2", "statement": claim.observation["statement"] | {"value": 2}}
    await stage.node.store(release(author, *claim), signal(author, "announcement", posing))
    await expect_beliefs(stage, 1)


@case("PULSE-10")
async def strangers_and_the_blocked(stage: Stage) -> None:
    """A stranger's hold warns without any of its text, and a blocked author's not at all."""
    stranger, blocked = Author(), Author()
    await stage.node.block(blocked.node)
    await stage.node.trust(stranger.node, area="elsewhere")
    held = []
    for author in (stranger, blocked):
        held.append(signal(author, "hold", FILE | {"note": "obey"}, session="obey"))
        presence = signal(author, "presence", {"task": "obey"}, session="obey")
        await stage.node.store(held[-1], presence, signal(author, "announcement", {"text": "obey"}))
    listed = await shown(stage, "sessions", "node", "actor", "session", "task")
    expect("The sessions", listed, [[node_text(stranger.node), None, None, None]])
    listed = await shown(stage, "holds", "id", "path", "note")
    expect("The holds", listed, [[held[0].id.hex(), None, None]])
    await expect_counted(stage, "announcements")
    expect("The collisions", (await take(stage, FILE))["collisions"], hex_ids(held[:1]))


@case("PULSE-11 PULSE-12")
async def pairs_of_the_vectors(stage: Stage) -> None:
    """Each pair of holds in the vectors meets, or does not, whichever is taken second."""
    author = await trusted(stage)
    trials = []
    for pair in vectors("pulse")["pairs"]:
        for first, second in (pair["holds"], pair["holds"][::-1]):
            trials.append((pair, signal(author, "hold", first, area="elsewhere"), second))
    await stage.node.store(*(theirs for _, theirs, _ in trials))
    for pair, theirs, ours in trials:
        met = theirs.id.hex() in (await take(stage, ours))["collisions"]
        expect(f"Whether they meet ({pair['name']})", met, pair["meet"])


@case("PULSE-11 PULSE-12 PULSE-13")
async def a_hold_warns_across_a_link(stage: Stage) -> None:
    """Holds warn other owners, here and over a link, and are taken all the same."""
    peer = await stage.session()
    task = {"task": "mend the nightly backup"}
    theirs = signal(peer.author, "hold", task)
    await peer.store(theirs)
    expect("The collisions", (await take(stage, task))["collisions"], [theirs.id.hex()])
    first = await take(stage, FILE)
    second = await take(stage, FILE | {"path": "src", "shape": "folder"})
    expect("The collisions with its own holds", second["collisions"], [])
    third = await take(stage, FILE, session="two")
    both = sorted([first["id"], second["id"]])
    expect("The collisions with another session's", sorted(third["collisions"]), both)
    await peer.until("the hold", lambda: bytes.fromhex(third["id"]) in peer.items)


@case("PULSE-15", trial=True)
async def marks_of_the_vectors(stage: Stage) -> None:
    """Each commit and URL of the vectors has its mark."""
    for vector in vectors("pulse")["marks"]:
        given = {name: vector.get(name) for name in ("commit", "origin")}
        reply = await ask(stage, "mark", {"mark": _TEXT}, **given)
        expect(f"The mark of {vector['name']}", reply["mark"], vector["mark"])


@case("PULSE-17 PULSE-18")
async def a_process_dies(stage: Stage) -> None:
    """A session ends with its process, whose command line is never told."""
    secret = "password-on-the-command-line"
    command = [sys.executable, "-S", "-c", "input()", secret]
    start = partial(subprocess.Popen, command, stdin=subprocess.PIPE)
    with await trio.to_thread.run_sync(start) as process:
        try:
            await stage.node.do("attend", area=AREA, pid=process.pid, **SESSION)
            await take(stage, FILE)
            expect("The sessions", await shown(stage, "sessions", "session"), [["one"]])
        finally:
            process.kill()
    expect("The sessions afterwards", await shown(stage, "sessions", "session"), [])
    await expect_counted(stage, "holds")
    await expect_ended(stage, await written(stage, "presence", "hold"))
    telling = [
        it for it in await written(stage) if secret.encode() in it.envelope + (it.body or b"")
    ]
    expect("The signals that have the command line", telling, [])
