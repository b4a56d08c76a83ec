"""The methods of `Node` for files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from sayso.core.arguments import StrPath
from sayso.core.base import NodeBase
from sayso.core.context import Context
from sayso.core.results import Fault
from sayso.features.files.exporting import WRITERS, choose_format, export_rows
from sayso.features.files.importing import import_path
from sayso.features.files.results import Exported, Imported, Packed, Unpacked
from sayso_router import files, packet
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress, quiet
from sayso_router.wire import names


class FilesApi(NodeBase):
    def export(
        self,
        file: StrPath,
        *,
        format: Literal["jsonl", "csv", "markdown"] | None = None,
        area: str | None = None,
        subject: str | None = None,
        progress: Progress = quiet,
    ) -> Exported:
        """Write beliefs as JSON Lines, CSV or Markdown.

        `import` reads the first two back. They carry no signatures: to move those, use `pack`.

        Args:
            file: Where to write them.
            format: By default the file's ending decides: .jsonl, .csv or .md.
            area: Only areas that match this pattern.
            subject: Only beliefs about this.
        """
        path, projection = Path(file), self._context.projection
        self._context.home.refuse_own_file(path)
        chosen = choose_format(path, format)
        pattern = names.require("pattern", area) if area else None
        with files.replacing(path) as draft, projection.reading(settled=True):
            held = projection.beliefs.in_order(subject=subject, pattern=pattern)
            total, contested = (
                projection.beliefs.count(subject=subject, pattern=pattern, contested=each)
                for each in (None, True)
            )
            pending = projection.verdicts.count_deferred(pattern)
            with draft.open("w", encoding="utf-8", newline="") as opened:
                WRITERS[chosen](export_rows(self._context, held, total, progress), opened)
        return Exported(
            file=str(path), format=chosen, exported=total, contested=contested, pending=pending
        )

    def import_file(
        self,
        file: StrPath,
        *,
        area: str | None = None,
        sync: bool = False,
        overrule: bool = False,
        allow_secret: bool = False,
        progress: Progress = quiet,
    ) -> Imported:
        """Claim all that a file, or a folder of notes, holds.

        Rows replace their actor's earlier values, but not each other, nor those of another live
        session. A row that is claimed already is skipped, and one bad row stops the whole import.
        A large import is written in steps: if it is interrupted, run it again.

        Args:
            file: CSV or JSON Lines with subject, predicate and value, and optionally actor, area,
                also, method, source, confidence, valid_from and valid_until. Or the MCP memory
                server's memory.jsonl, a mem0 export, a Markdown note or a folder of them.
            area: The area of rows that name none.
            sync: Also retract what this file's or folder's earlier imports claimed and it no
                longer holds. Nothing that came from elsewhere is retracted or replaced.
            overrule: Replace the actor's values from other live sessions too, and in a sync
                those from elsewhere.
            allow_secret: Sign rows even if they look like credentials.
        """
        options = {"sync": sync, "overrule": overrule, "allow_secret": allow_secret}
        imported = import_path(self._context, Path(file), area, progress, **options)
        self._context.meaning.catch_up(progress)
        return imported

    def pack(
        self, file: StrPath, *, areas: Sequence[str] = ("*",), progress: Progress = quiet
    ) -> Packed:
        """Write the journal, and any mail that is waiting, to a packet.

        Args:
            file: Where to write it.
            areas: Only areas that match this pattern, or this group. Local areas never go.
        """
        path = Path(file)
        self._context.home.refuse_own_file(path)
        count = packet.pack(
            self._context.router, path, _with_groups(self._context, areas), progress
        )
        return Packed(file=str(path), emissions=count)

    def unpack(
        self, file: StrPath, *, areas: Sequence[str] = ("*",), progress: Progress = quiet
    ) -> Unpacked:
        """Read a packet, keeping every emission that passes the checks.

        Args:
            file: The packet.
            areas: Take only areas that match this pattern, or this group.
        """
        context, router = self._context, self._context.router
        patterns = _with_groups(context, areas)
        counts, refusals = packet.unpack(router, context.mailer, Path(file), patterns, progress)
        pending, fault = context.judge_arrivals(progress)
        return Unpacked(
            stored=counts["stored"],
            duplicate=counts["duplicate"],
            refused=counts["refused"],
            pending=pending,
            refusals=[Fault(place=at, code=each.code, text=each.text) for at, each in refusals],
            fault=fault.text if fault else None,
            fault_code=fault.code if fault else None,
        )


def _with_groups(context: Context, areas: Sequence[str]) -> tuple[str, ...]:
    """A packet goes by envelopes, on which all of a group has one area."""
    router, patterns = context.router, names.require_patterns(areas)
    followed = router.groups.table.followed()
    for area, group in followed.items():
        if f"{group.name}.*" in patterns or names.carries(patterns, group.name):
            patterns += (area,)
        elif any(each.startswith(f"{group.name}.") for each in patterns):
            raise SaysoError("bad-pattern", f"a group travels whole: give --area {group.name}")
    return patterns
