"""Run the daemon. With --detach, standard output closes once it listens or has given up."""

import asyncio
import gc
import logging
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import msgspec

from quarterdeck.daemon import own_log
from quarterdeck.daemon.election import Seat
from quarterdeck.daemon.server import serve
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.store.damage import damaged
from quarterdeck.system.paths import Home, python_command
from quarterdeck.system.scrub import Formatter


def main() -> int:
    home, detach = Home.from_environment(), "--detach" in sys.argv
    if detach:
        _leave_the_starter()
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler])

    def on_ready() -> None:
        gc.freeze()
        if detach:
            own_log.write_to(home.daemon_log)

    try:
        seat = Seat(home)
        if seat.take():
            asyncio.run(serve(home, seat, on_ready))
        elif not detach:
            print("A daemon already serves this home.", file=sys.stderr)
    except (QuarterdeckError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except (sqlite3.Error, msgspec.DecodeError) as error:
        print(damaged(Path(home.database), error), file=sys.stderr)
        return 1
    except Exception:  # left to Python, the database's threads would keep us alive, with the lock
        logging.getLogger(__name__).exception("The daemon has a fault")
        return 1
    return 0


def _leave_the_starter() -> None:
    """The process that it waits for ends here, and another goes on with the same output."""
    if sys.platform != "win32":
        if os.fork():
            os._exit(0)
    elif "--again" not in sys.argv:
        apart = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        again = [*python_command("quarterdeck.daemon"), "--detach", "--again"]
        subprocess.Popen(again, stdout=1, stderr=2, creationflags=apart)
        os._exit(0)


if __name__ == "__main__":
    code = main()
    sys.stderr.flush()
    # Clients wait for their connection to close, which must not happen while we hold the lock.
    os._exit(code)
