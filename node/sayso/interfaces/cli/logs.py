"""The server's log, on standard error: one line for each event, for people or as JSON."""

import json
import logging
from datetime import UTC, datetime

from sayso.common.quoting import printable
from sayso.core.operation import as_json


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


class _Json(logging.Formatter):
    """A record may bring more fields, as `extra={"facts": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": as_json(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "event": "message",
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return json.dumps(fields)


def start(*, as_json: bool) -> None:
    handler = logging.StreamHandler()
    text = _Text("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S")
    handler.setFormatter(_Json() if as_json else text)
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.captureWarnings(True)
