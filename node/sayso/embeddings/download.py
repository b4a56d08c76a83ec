"""Fetches one file from Hugging Face with its own client, which knows of mirrors and proxies."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.utils.tqdm import tqdm

from sayso.common.quoting import printable
from sayso_router.errors import SaysoError


def download(
    repository: str, revision: str, path: str, folder: Path, report: Callable[[int], None]
) -> Path:
    """`report` is told how many bytes have come."""

    class Reporter(tqdm):
        """Takes the place of the client's progress bar."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(int(self.n))

    try:
        # The model is public, so the user's token is not sent.
        file = hf_hub_download(
            repository, path, revision=revision, local_dir=folder, token=False, tqdm_class=Reporter
        )
    except Exception as error:  # The client and its transports share no class of error.
        cause = printable(str(error.__cause__ or error).partition("\n")[0])[:200]
        raise SaysoError(
            "download-failed",
            f"cannot fetch {path} of {repository} ({cause}): try again, or give a copy with --from",
        ) from None
    return Path(file)
