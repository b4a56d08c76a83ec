"""Commands that need no open node, or that choose between two operations."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sayso.common.caller import Caller
from sayso.common.text_files import decode
from sayso.core.arguments import StrPath
from sayso.core.context import Context
from sayso.features.admin.api import AdminApi
from sayso.features.admin.results import Identity, Moved, Verification
from sayso.features.beliefs import rebuilding
from sayso.features.beliefs.results import Digest
from sayso.features.claims.api import ClaimsApi
from sayso.features.claims.results import Cleaned, Redated, Retracted
from sayso.features.erasure.api import ErasureApi
from sayso.features.erasure.results import Erased
from sayso.features.recall import model
from sayso.features.recall.results import ModelState
from sayso.interfaces.cli.parsing import UsageError
from sayso.interfaces.hook import run as run_hook
from sayso_router.home import Home
from sayso_router.progress import Progress, quiet
from sayso_router.router import Environment
from sayso_router.wire.emission import MAX_BYTES


def init(caller: Caller, *, name: str, root: StrPath | None = None) -> Identity:
    """Create a node, or carry on a lost one under its id.

    Args:
        name: What the node suggests that others call it.
        root: The root key of the node to carry on. It is not copied.
    """
    with AdminApi.init(name=name, root=root, **caller._asdict()) as node:
        return node.identity()


def restore(
    caller: Caller, file: StrPath, *, root: StrPath | None = None, force: bool = False
) -> Identity:
    """Bring a node back from a backup.

    Its peers supply what happened since.

    Args:
        file: From `sayso backup`.
        root: The root key's file, if the backup has none. With it the node gets fresh keys.
        force: Replace the node that is in the folder, which is moved to a subfolder.
    """
    home, actor, session, role, database = caller
    if database:
        from sayso_router.shared_home import no_backups

        raise no_backups("use `pg_restore`, or restore without --database and then `sayso move`")
    with AdminApi.restore(
        file, home, root=root, force=force, actor=actor, session=session, role=role
    ) as node:
        return node.identity()


def move(caller: Caller, *, progress: Progress = quiet) -> Moved:
    """Move a hub from its file into the PostgreSQL database that --database names.

    It keeps its identity, its links and its peers' places. Stop its server first.
    """
    from sayso_router.shared_home import SharedHome, database_at

    caller.require_operator("`move`")
    if not caller.database:
        raise UsageError("say where to: give --database URL, or set SAYSO_DATABASE")
    db = database_at(caller.database)
    kept = SharedHome(caller.home, db).move_in(progress)
    with AdminApi(**caller._asdict()) as node:
        return Moved(node=node.id, name=node.identity().name, database=db.name, kept=str(kept))


def verify(
    caller: Caller, file: StrPath | None = None, *, progress: Progress = quiet
) -> Verification:
    """Check the journal or a packet, and look for forks.

    Args:
        file: A packet. Checking one needs no node.
    """
    if file is not None:
        return AdminApi.verify_packet(file, progress=progress)
    with AdminApi(**caller._asdict()) as node:
        return node.verify(progress=progress)


def rebuild(caller: Caller, *, progress: Progress = quiet) -> Digest:
    """Mend a damaged store, and build the beliefs again from the journal."""
    mended = rebuilding.mend(caller, Environment(), progress)  # It may not open until then.
    with closing(Context(caller)) as context:
        return rebuilding.rebuild(context, mended, progress)


def erase(
    caller: Caller,
    id: str | None = None,
    *,
    local: bool = False,
    matching: bool = False,
    dry_run: bool = False,
    progress: Progress = quiet,
) -> Erased:
    """Remove the text of a claim, here and on other nodes.

    Args:
        id: The claim's observation or proposal, or a piece of mail.
        local: Erase from this node only, whoever wrote it.
        matching: In place of an id, erase every claim and message that holds the text on standard
            input, which keeps a secret out of the shell's history.
        dry_run: Only show what would go, and who has had it.
    """
    if matching == (id is not None):
        raise UsageError("give either an id, or --matching with the text on standard input")
    with ErasureApi(**caller._asdict()) as node:
        if id is not None:
            return node.erase(id, local=local, dry_run=dry_run)
        if sys.stdin.isatty():
            print("Type the text to erase, then Enter and Ctrl-D:", file=sys.stderr)
        text = decode(sys.stdin.buffer.read(4 * MAX_BYTES), "standard input")
        return node.erase_matching(text.strip(), local=local, dry_run=dry_run, progress=progress)


def retract(
    caller: Caller,
    id: str | None = None,
    *,
    reason: str | None = None,
    dry_run: bool = False,
    redate: bool = False,
    named_session: str | None,
) -> Retracted | Cleaned | Redated:
    """Withdraw a claim, or with --session all that a session claimed.

    What is withdrawn stays on record, and nothing earlier comes back, except that the values which
    a session replaced are claimed again.

    Args:
        id: The claim's observation or proposal.
        reason: Why, for others to read.
        dry_run: With --session or --redate, only show what would happen.
        redate: Withdraw what this node claimed while its clock was fast, and claim it again now.
    """
    if redate:
        if id is not None or named_session or reason:
            raise UsageError("--redate takes no id, session or reason")
        with ClaimsApi(**caller._asdict()) as node:
            return node.retract_redate(dry_run=dry_run)
    if id is not None and not dry_run:
        with ClaimsApi(**caller._asdict()) as node:
            return node.retract(id, reason=reason)
    # A session from the environment will not do: an agent that forgot the id would lose its work.
    if id is not None or not named_session:
        raise UsageError("give either an id, or --session ID with an optional --dry-run")
    with ClaimsApi(**caller._asdict()) as node:
        return node.retract_session(named_session, reason=reason, dry_run=dry_run)


def model_install(
    caller: Caller, *, from_: StrPath | None = None, progress: Progress = quiet
) -> ModelState:
    """Fetch the model for recall by meaning, and index this node.

    Its 24 MB go into the user's cache folder, for all their nodes. Only this and `setup` download.

    Args:
        from_: A folder with the model's files, in place of Hugging Face.
    """
    with _node_if_any(caller) as context:
        return model.install(context, from_, progress)


def model_remove(caller: Caller) -> ModelState:
    """Delete the model, and this node's vectors."""
    caller.require_operator("`model remove`")
    with _node_if_any(caller) as context:
        return model.remove(context)


@contextmanager
def _node_if_any(caller: Caller) -> Iterator[Context | None]:
    if not caller.database and Home(caller.home).store.exists():
        with closing(Context(caller)) as context:
            context.router.db.require_writable()
            yield context
    else:
        yield None


def hook(caller: Caller, agent: str, *, guard: bool = False, timeout: int = 5) -> None:
    """Take one event of a coding agent's on standard input.

    It never grants a permission, and it exits 0 in time, whatever is wrong.

    Args:
        agent: claude-code, codex, gemini-cli or cursor.
        guard: Deny, once, a write or a git command that would harm another session's work.
        timeout: The seconds that the agent allows its hooks.
    """
    # Listed here for its help page. `main` starts the hook itself, without loading any command.
    run_hook(
        ["--home", str(caller.home), "hook", agent, f"--timeout={timeout}", *["--guard"] * guard]
    )
