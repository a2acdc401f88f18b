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
    parser.add_argument("--outside", help=argparse.SUPPRESS)
    options = parser.parse_args()
    mounts = os.readlink("/proc/self/ns/mnt")
    if options.outside in (None, mounts):
        # The small disks are mounted where no other process sees them.
        unshare = ["unshare", "--mount", *["--map-root-user"] * bool(os.getuid())]
        os.execvp("unshare", [*unshare, *sys.orig_argv, f"--outside={mounts}"])
    tally, failed = Counter(), []
    for seed, done in enumerate(range(0, options.kills, KILLS_PER_SEED), options.seed):
        kills = min(KILLS_PER_SEED, options.kills - done)
        if not survives(seed, kills, options.others, tally):
            failed.append(seed)
        print(f"To seed {seed}:", *(f"{n} {what}" for what, n in sorted(tally.items())), sep="  ")
    print(f"FAILED with the seeds {failed}" if failed else "Every invariant held.")
    return bool(failed)


def survives(seed, kills, others, tally):
    notes = Path(tempfile.mkdtemp(prefix=f"qd-faults-{seed}-"))
    (disk := notes / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK}", "tmpfs", disk], check=True)
    run = Run(disk, notes, seed, long=kills == KILLS_PER_SEED)
    try:
        run.go(kills, others)
    except Exception:
        print(f"Seed {seed} failed, and its files are in {notes}.\n{traceback.format_exc()}")
        subprocess.run(["cp", "-a", disk, notes / "kept"])
        return False
    finally:
        tally.update(run.tally)
        subprocess.run(["umount", "--lazy", disk], check=True)
    shutil.rmtree(notes)
    return True


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    sys.exit(main())
