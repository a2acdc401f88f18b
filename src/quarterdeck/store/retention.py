"""Taking the old parts out of logs."""

import re
import time
from contextlib import suppress
from pathlib import Path

_STAMP = re.compile(rb"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", re.MULTILINE)


def stale_task_logs(folder: str, before: float) -> list[int]:
    """The tasks whose logs nothing has been added to since."""
    logs = (log for log in Path(folder).glob("*.jsonl") if log.stem.isdecimal())
    return [int(log.stem) for log in logs if log.stat().st_mtime < before]


def trim_daemon_log(path: str, before: float) -> None:
    """In place, since the daemon holds it open."""
    oldest = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(max(before, 0))).encode()
    for name in (path, f"{path}.old"):
        with suppress(FileNotFoundError), open(name, "r+b") as log:
            text = log.read()
            stamps = list(_STAMP.finditer(text))
            if stamps and stamps[0][0] < oldest:
                start = next((stamp.start() for stamp in stamps if stamp[0] >= oldest), len(text))
                log.seek(0)
                log.write(text[start:])
                log.truncate()
