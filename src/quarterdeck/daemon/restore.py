"""Puts a backup in place, holding the daemon's lock. Prints what it did as JSON, or why not."""

import sqlite3
import sys
from pathlib import Path

import msgspec

from quarterdeck.daemon.election import Seat
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.store.backup import restore
from quarterdeck.system.paths import Home


def main(backup: str) -> int:
    home = Home.from_environment()
    try:
        if not Seat(home).take():
            raise Refused("daemon_busy", "The daemon is running. Run `qd daemon stop` first.")
        sys.stdout.buffer.write(msgspec.json.encode(restore(home, Path(backup))))
    except QuarterdeckError as error:
        print(error, file=sys.stderr)
        return error.exit_code
    except (OSError, sqlite3.Error) as error:
        print(f"Cannot restore: {error}. Nothing is lost, so you can try again.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
