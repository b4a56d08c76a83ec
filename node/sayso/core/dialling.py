"""Dials a peer from code that is not async. This loads trio, so it is imported only on use."""

import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import trio

from sayso.common.collector import collecting_seldom
from sayso.core.context import Context
from sayso_router.errors import LinkFailure, SaysoError
from sayso_router.link.advice import explain
from sayso_router.net.manager import ConnectionManager
from sayso_router.net.one_off_sync import OneOffSync
from sayso_router.progress import Progress, quiet
from sayso_router.store.groups import Following
from sayso_router.store.links import Areas
from sayso_router.wire.tickets import Ticket

_Result = TypeVar("_Result")


def pair(context: Context, ticket: Ticket, exposed: Areas | None) -> None:
    """With no areas it only shows the ticket, and makes no link on this side."""
    context.router.db.require_writable()  # Fail now, before the ticket is used up.
    try:
        run_async(partial(ConnectionManager(context.router, context.mailer).join, ticket, exposed))
    except LinkFailure as failure:
        raise SaysoError(failure.code, explain(failure)) from None


def sync_with_hub(context: Context, following: Following, progress: Progress = quiet) -> str | None:
    """Returns why the hub could not be reached, if it can be dialled at all."""
    router = context.router
    link = following.hub_link(router.links)
    if not (link and link.endpoints):
        return None
    manager = ConnectionManager(router, context.mailer)
    [result] = run_async(OneOffSync(manager, [link], progress).run)
    return explain(result.failure) if result.failure else None


def run_async(work: Callable[[], Awaitable[_Result]]) -> _Result:
    async def finish(result: Future[_Result]) -> None:
        result.set_result(await work())

    with collecting_seldom(), run_in_thread(finish) as result:
        return result


@contextmanager
def unwrap_exception_groups() -> Iterator[None]:
    """Raises Ctrl-C or a `SaysoError` by itself, as callers do not expect trio's groups."""
    try:
        yield
    except BaseExceptionGroup as group:
        found: BaseException | None = group.subgroup(KeyboardInterrupt) or group
        while isinstance(found, BaseExceptionGroup):
            found = found.exceptions[0]
        if isinstance(found, KeyboardInterrupt | SaysoError):
            raise found from None
        raise


@contextmanager
def run_in_thread(work: Callable[[Future[_Result]], Awaitable[None]]) -> Iterator[_Result]:
    """Runs async work on a new thread, because the caller's thread may already have an event loop.

    The block starts when the work sets the future's result, and leaving it cancels the work.
    """
    result: Future[_Result] = Future()
    cancel: Future[Callable[[], None]] = Future()
    ended: Future[Any] = Future()

    async def main() -> None:
        with trio.CancelScope() as scope:
            token = trio.lowlevel.current_trio_token()
            cancel.set_result(partial(token.run_sync_soon, scope.cancel))
            await work(result)

    def run() -> None:
        try:
            with unwrap_exception_groups():
                trio.run(main)
        except BaseException as error:
            ended.set_exception(error)
        else:
            ended.set_result(None)

    def stop(started: Future[Callable[[], None]]) -> None:
        with suppress(trio.RunFinishedError):
            started.result()()

    # Not an executor, which forgets its thread if Ctrl-C lands while it is starting that.
    thread = threading.Thread(target=run, name="sayso")
    try:
        thread.start()
        wait([result, ended], return_when=FIRST_COMPLETED)
        yield (result if result.done() else ended).result()
    finally:
        cancel.add_done_callback(stop)
        if thread.is_alive():
            thread.join()
    ended.result()
