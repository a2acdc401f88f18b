"""python -m tests.faults: inject faults, and check the invariants after each. Linux only."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from tests.faults.run import Run

KILLS_PER_SEED = 40
DISK = "96m"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the first one")
    parser.add_argument("--kills", type=int, default=1000, help=f"{KILLS_PER_SEED} for each seed")
    parser.add_argument("--others", type=int, default=2, help="of each other fault, for each seed")
    parser.add_argument("--disk", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.disk:
        return on_a_small_disk()
    tally, failed = Counter(), []
    for seed, done in enumerate(range(0, options.kills, KILLS_PER_SEED), options.seed):
        kills = min(KILLS_PER_SEED, options.kills - done)
        if not survives(options.disk / str(seed), seed, kills, options.others, tally):
            failed.append(seed)
        print(f"To seed {seed}:", *(f"{n} {what}" for what, n in sorted(tally.items())), sep="  ")
    print(f"FAILED with the seeds {failed}" if failed else "Every invariant held.")
    return bool(failed)


def on_a_small_disk():
    """The same command line, with a tmpfs that no other process sees, and as the same user."""
    outer, inner = ["unshare", "--mount"], []
    if os.getuid():
        outer += ["--map-root-user"]
        inner += ["unshare", f"--map-user={os.getuid()}", f"--map-group={os.getgid()}"]
    mount = ["sh", "-c", f'mount -t tmpfs -o size={DISK} tmpfs "$0" && exec "$@"']
    with tempfile.TemporaryDirectory(prefix="qd-disk-") as disk:
        again = [sys.executable, "-m", __package__, *sys.argv[1:], f"--disk={disk}"]
        return subprocess.run([*outer, *mount, disk, *inner, *again]).returncode


def survives(disk, seed, kills, others, tally):
    notes = Path(tempfile.mkdtemp(prefix=f"qd-faults-{seed}-"))
    disk.mkdir()
    run = Run(disk, notes, seed, long=kills == KILLS_PER_SEED)
    try:
        run.go(kills, others)
    except Exception:
        print(f"Seed {seed} failed, and its files are in {notes}.\n{traceback.format_exc()}")
        subprocess.run(["cp", "-a", disk, notes / "kept"])
        return False
    finally:
        tally.update(run.tally)
        shutil.rmtree(disk, ignore_errors=True)
    shutil.rmtree(notes)
    return True


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    sys.exit(main())
