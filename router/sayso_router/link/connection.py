"""One connection of a link, for either role.

Give `step` the bytes that arrived and the time, and send the bytes that it returns. Call it again
when more arrive, when the store changes, or at `deadline`. Hang up once `failure` is set.
"""

from collections import deque
from collections.abc import Iterable
from enum import Enum, auto

from sayso_router.errors import FailedByPeer, LinkFailure, StoreError
from sayso_router.link.handshake import Dial, Handshake
from sayso_router.link.ports import Host, Peer, StoreView
from sayso_router.link.receiver import Receiver
from sayso_router.link.sender import Sender
from sayso_router.link.tally import Tally
from sayso_router.wire import frames
from sayso_router.wire.frames import Frame, frame

HANDSHAKE_MS = 10_000  # LINK-13
_PING_MS = 30_000  # LINK-25
_SILENCE_MS = 90_000
_FRAMES_AHEAD, _SENDS_AHEAD = 12, 2
_ROUTINE_BYTES = 4096


class State(Enum):
    AWAITING_HELLO = auto()
    AWAITING_AUTH = auto()
    AWAITING_WELCOME = auto()
    AWAITING_SUBSCRIBE = auto()
    SYNCING = auto()


_SYNC_FRAMES = ("offer", "want", "send", "carry", "ack", "sync", "synced", "ping", "pong")

# The frames that each state takes, and the next state of a dialler and of a listener (LINK-6).
_TRANSITIONS: dict[tuple[State, str], tuple[State, State]] = {
    (State.AWAITING_HELLO, "hello"): (State.AWAITING_AUTH, State.AWAITING_AUTH),
    (State.AWAITING_AUTH, "auth"): (State.AWAITING_WELCOME, State.AWAITING_SUBSCRIBE),
    (State.AWAITING_WELCOME, "welcome"): (State.AWAITING_SUBSCRIBE, State.AWAITING_SUBSCRIBE),
    (State.AWAITING_SUBSCRIBE, "ping"): (State.AWAITING_SUBSCRIBE, State.AWAITING_SUBSCRIBE),
    (State.AWAITING_SUBSCRIBE, "pong"): (State.AWAITING_SUBSCRIBE, State.AWAITING_SUBSCRIBE),
    (State.AWAITING_SUBSCRIBE, "subscribe"): (State.SYNCING, State.SYNCING),
    **{(State.SYNCING, name): (State.SYNCING, State.SYNCING) for name in _SYNC_FRAMES},
}


class Connection:
    def __init__(
        self,
        host: Host,
        certificate_hash: bytes,
        now: int,
        dial: Dial | None = None,
        *,
        pair_only: bool = False,
        sent: Tally | None = None,
        received: Tally | None = None,
    ) -> None:
        """Without `dial` this is the listener. With `pair_only` it stops after the handshake."""
        self._host = host
        self._sent, self._received = sent, received
        self._dialler = dial is not None
        self._pair_only = pair_only
        self._handshake = Handshake(host, certificate_hash, dial)
        self._incoming = bytearray()
        self._outgoing = [frames.write(each) for each in self._handshake.opening()]
        # Read, and not yet acted on. A bad frame fails only after those before it are handled.
        self._waiting: deque[Frame | LinkFailure] = deque()
        self._partial = 0
        self._opened = self._heard = self._said = self._pinged = self._stepped = now
        self._store: StoreView | None = None
        self._syncs_asked = self._syncs_answered = 0
        self._awaits_synced = False
        self.state = State.AWAITING_HELLO
        self.sender: Sender | None = None
        self.receiver: Receiver | None = None
        self.failure: LinkFailure | None = None
        self.deadline = now + HANDSHAKE_MS

    @property
    def peer(self) -> Peer | None:
        """The peer, once the handshake is over."""
        return self._handshake.peer if self._store else None

    @property
    def last_heard(self) -> int:
        return self._heard

    @property
    def backlog(self) -> int:
        """Bytes received and not yet acted on. Stop reading when this grows, to slow the peer."""
        return len(self._incoming)

    @property
    def synced(self) -> bool:
        """Whether the last `request_sync` was answered, with nothing outstanding on our side."""
        return (
            self._syncs_answered == self._syncs_asked
            and bool(self.sender and self.sender.idle)
            and bool(self.receiver and self.receiver.idle)
        )

    def may_send_from(self, areas: Iterable[str]) -> bool:
        return self._store is not None and self._store.may_be_due(areas)

    def request_sync(self) -> None:
        assert self.sender is not None
        self.sender.flush()
        self._syncs_asked += 1
        self._awaits_synced = True
        self._queue([frame("sync", token=self._syncs_asked)])
        self.deadline = 0

    def refuse(self, failure: LinkFailure) -> None:
        """Fails the connection for a reason that only the caller can see."""
        if not self.failure:
            self._fail(failure)
        self.deadline = 0

    def step_without_store(self, data: bytes, now: int, room: int) -> bytes | None:
        """Like `step`, and it never waits. None if `step` has to follow: the data is kept for that.

        It serves for what a hub's links do most of the time: pushes, their `ack`s, and pings.
        """
        self._incoming += data
        store, sender, receiver = self._store, self.sender, self.receiver
        if not (store and sender and receiver and receiver.wants_nothing):
            return None
        if self.failure or self._awaits_synced or self._waiting or self.backlog > _ROUTINE_BYTES:
            return None
        self._adjust_for_clock(now)
        while self._incoming and (incoming := self._read_frame(now)):
            if not _is_routine(incoming):
                return None
        if (position := sender.settled_position) is None or not store.use_news(position):
            return None
        try:
            while self._waiting and isinstance(incoming := self._waiting.popleft(), dict):
                self._handle(incoming, now)
            if store.tip() > position or now >= self.deadline:
                self._send(store, now, room)
        except LinkFailure as failure:
            self._fail(failure)
        finally:
            store.use_news(None)
        return self._take_output(now)

    def step(self, data: bytes, now: int, room: int = frames.MAX_BYTES) -> bytes:
        """`room` is about how many bytes of items the caller can take just now."""
        try:
            if not self.failure:
                self._adjust_for_clock(now)
                self._incoming += data
                self._receive(now)
                if self._store:
                    with self._store.snapshot():
                        self._send(self._store, now, room)
                elif now >= self._opened + HANDSHAKE_MS:
                    raise LinkFailure("timeout", "the handshake took too long")
        except FailedByPeer as failure:
            self.failure = failure
        except LinkFailure as failure:
            self._fail(failure)
        except StoreError as error:
            # The real error names our files, so the peer gets a general one.
            self._fail(LinkFailure("unavailable", "this node cannot use its store"))
            self.failure = LinkFailure(error.code, error.text)
        self._awaits_synced = self._awaits_synced and not self.synced
        return self._take_output(now)

    def _take_output(self, now: int) -> bytes:
        outgoing, self._outgoing = self._outgoing, []
        if outgoing:
            self._said = now
        return b"".join(outgoing)

    def _adjust_for_clock(self, now: int) -> None:
        """A clock that is set back must not stretch the waits in progress."""
        back, self._stepped = self._stepped - now, now
        if back > 0:
            self.deadline -= back
            self._opened -= back
            self._heard -= back
            self._said -= back
            self._pinged -= back
            if self.receiver:
                self.receiver.busy_until -= back
                self.receiver.ask_at = None

    def _fail(self, failure: LinkFailure) -> None:
        self.failure = failure
        self._queue([frame("error", code=failure.code, text=frames.reason(failure.text))])

    def _queue(self, outgoing: Iterable[Frame]) -> None:
        for each in outgoing:
            self._outgoing.append(frames.write(each))

    def _receive(self, now: int) -> None:
        """Acts on frames in order, until they run out or one commit has been made."""
        if self._store and (self._incoming or self._waiting):
            self._store.check()  # Even a `want` would tell a former peer what we hold (LINK-24).
        while not (self._pair_only and self._store):
            if self.receiver and self.receiver.has_gathered and now < self.receiver.busy_until:
                self._heard = now  # We are the ones delaying, so the peer must not time out.
                return
            incoming = self._waiting[0] if self._waiting else self._read_frame(now)
            if isinstance(incoming, LinkFailure):
                self._commit(now)
                raise incoming
            if incoming is None or (self.receiver and not self.receiver.can_gather(incoming)):
                self._commit(now)
                return
            self._waiting.popleft()
            self._handle(incoming, now)

    def _read_frame(self, now: int) -> Frame | LinkFailure | None:
        """Adds the next frame to those waiting, if all of it is here."""
        limit = frames.MAX_BYTES if self._store else frames.MAX_HANDSHAKE_BYTES
        try:
            incoming = frames.take(self._incoming, limit)
        except LinkFailure as failure:
            self._waiting.append(failure)
            return failure
        # Part of a frame counts as well: a slow line may need minutes for one.
        if incoming is not None or len(self._incoming) != self._partial:
            self._heard, self._partial = now, len(self._incoming)
        if incoming is None:
            return None
        self._waiting.append(frames.known_part(incoming))
        return self._waiting[-1]

    def _commit(self, now: int) -> None:
        if self.receiver and self.receiver.has_gathered:
            self._queue(self.receiver.commit(self._sends_ahead(now)))

    def _sends_ahead(self, now: int) -> list[Frame]:
        """The next `send` frames that have arrived. In a long sync they are the next to store."""
        waiting = self._waiting
        while True:
            sends = [each for each in waiting if isinstance(each, dict) and each["type"] == "send"]
            is_enough = len(sends) >= _SENDS_AHEAD or len(waiting) >= _FRAMES_AHEAD
            if is_enough or not (waiting and isinstance(waiting[-1], dict)):
                return sends
            if self._read_frame(now) is None:
                return sends

    def _handle(self, incoming: Frame, now: int) -> None:
        name = incoming["type"]
        if name not in frames.SHAPES:  # VER-3
            return
        if name == "error":
            raise FailedByPeer(incoming["code"], incoming["text"])
        agreed = name != "carry" or "mail" in self._handshake.extensions  # VER-5
        if (self.state, name) not in _TRANSITIONS or not agreed:
            raise LinkFailure("unexpected-frame", f"`{name}` came out of turn")
        self.state = _TRANSITIONS[self.state, name][0 if self._dialler else 1]
        if self._store is None:
            self._handle_handshake(incoming)
        elif name == "ping":
            self._queue([frame("pong", token=incoming["token"])])
        elif name == "subscribe":
            position = self._store.resume(incoming["areas"], incoming.get("cursor"))
            mail = "mail" in self._handshake.extensions
            self.sender = Sender(self._store, position, mail=mail, tally=self._sent)
        elif name != "pong":
            self._sync(incoming, now)
        # By the time of any of these, a peer has asked again for what it had put off.
        if self.sender and name in ("ping", "pong", "sync", "synced"):
            self.sender.note_if_idle()

    def _handle_handshake(self, incoming: Frame) -> None:
        handshake = self._handshake
        steps = {"hello": handshake.hello, "auth": handshake.auth, "welcome": handshake.welcome}
        answer = steps[incoming["type"]](incoming)
        if self.state is State.AWAITING_SUBSCRIBE:
            assert handshake.peer is not None
            self._store = self._host.open(handshake.peer)  # LINK-12, LINK-19: before `welcome`.
            if not self._pair_only:
                self.receiver = Receiver(self._store, self._received)
                answer.append(self.receiver.subscribe())
        self._queue(answer)

    def _sync(self, incoming: Frame, now: int) -> None:
        assert self.sender is not None and self.receiver is not None
        match incoming["type"]:
            case "offer":
                self._queue([self.receiver.offer(incoming)])
            case "send" | "carry":
                self.receiver.gather(incoming, now)
            case "want":
                self.sender.want(incoming)
            case "ack":
                self.sender.ack(incoming, now)
            case "sync":
                self.sender.sync(incoming)
            case "synced" if incoming["token"] == self._syncs_asked:
                self._syncs_answered = self._syncs_asked

    def _send(self, store: StoreView, now: int, room: int) -> None:
        store.check()
        if now >= self._heard + _SILENCE_MS:
            raise LinkFailure("timeout", "nothing was heard for 90 seconds")
        throttled = bool(self.receiver and self.receiver.has_gathered)
        if self._outgoing:
            self._said = now
        # A peer gets no answer while we slow it, or while its frame crawls in. Its own pings wait
        # behind that frame, so only ours can tell it that we are still here.
        quiet_since = max(min(self._heard, self._said), self._pinged)
        if now >= quiet_since + _PING_MS:
            self._pinged = quiet_since = now
            self._queue([frame("ping", token=0)])
        times: list[int | None] = [quiet_since + _PING_MS, self._heard + _SILENCE_MS]
        if self.sender and self.receiver:
            self._queue(self.receiver.ask(now))
            self._queue(self.sender.frames(room, now))
            times.append(store.next_parcel_time(now))
            times.append(self.receiver.busy_until if throttled else None)
            times.append(self.receiver.ask_at if self.receiver.idle else None)
            if (self._waiting and not throttled) or (self.sender.has_more and room > 0):
                times.append(now)
        stalled = self.sender is not None and self.sender.is_stalled(now)
        store.note_takes_parcels("mail" in self._handshake.extensions and not stalled)
        self.deadline = min(time for time in times if time is not None)


def _is_routine(incoming: Frame | LinkFailure) -> bool:
    if isinstance(incoming, LinkFailure):
        return False
    if incoming["type"] == "ack":
        return all(result[0] != "refused" for result in incoming["results"])
    return incoming["type"] in ("ping", "pong")
