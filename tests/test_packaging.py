"""A wheel, and an install from a git URL, each run outside the checkout."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.needs import missing

CHECKOUT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]

PAINT = """
import sys, ptyprocess
screen, seen = ptyprocess.PtyProcess.spawn([sys.argv[1]], dimensions=(36, 120)), b""
while b"Packaged" not in seen or b"Ledger" not in seen:
    seen += screen.read()
screen.write(b"q")
try:
    while True:
        screen.read()
except EOFError:
    sys.exit(screen.wait())
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_a_task_and_paints_the_screen(world, source):
    if source == "git" and not (CHECKOUT / ".git").exists():
        missing("this copy is not a git checkout")
    origin = f"git+{CHECKOUT.as_uri()}" if source == "git" else str(CHECKOUT)
    subprocess.run([*PIP, "wheel", *OFFLINE, "-w", world.root, origin], check=True)
    [wheel] = world.root.glob("*.whl")
    place = world.root / "installed"
    venv.create(place)
    python, qd = place / "bin/python", place / "bin/qd"
    subprocess.run([*PIP, "--python", python, "install", *OFFLINE, wheel], check=True)
    # Lend it our dependencies. The editable install's own .pth file is not followed from here.
    [site] = place.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def run(*argv):
        env = {**world.env, "TERM": "xterm-256color"}
        return subprocess.run(argv, cwd=world.project, env=env, check=True, stdout=subprocess.PIPE)

    where = run(python, "-c", "import quarterdeck; print(quarterdeck.__file__)").stdout
    assert where.decode().startswith(str(site))
    done = run(
        qd, "run", "Packaged\n$ touch new", "--native", "--yes", "--land", "--wait", "--json"
    )
    assert json.loads(done.stdout)["landed"]
    run(python, "-c", PAINT, qd)
