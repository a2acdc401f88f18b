"""Projects with no settings, through the daemon and the sandbox, with real pip and npm offline."""

import json
import subprocess
import zipfile
from importlib.metadata import distribution

from quarterdeck.model.status import Status
from quarterdeck.protocol import commands
from tests.support.needs import missing, need

# An editable install, as any build backend makes it.
BACKEND = """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "shop-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src"))
        metadata = "Metadata-Version: 2.1\\nName: shop\\nVersion: 1"
        wheel.writestr("shop-1.dist-info/METADATA", metadata)
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return name
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["tools"]\n'


def pack_pytest(folder):
    """Wheels of the pytest that runs this test, so that pip needs no index."""
    folder.mkdir()
    for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        installed = distribution(name)
        with zipfile.ZipFile(folder / f"{name}-{installed.version}-py3-none-any.whl", "w") as wheel:
            for file in installed.files:
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    wheel.write(file.locate(), str(file))


def outcomes(world, task):
    attempts = world.call(commands.GetReport(task.id)).attempts
    return [[(c.name, c.status, c.base) for c in attempt.checks] for attempt in attempts]


def test_python(sandboxed):
    world = sandboxed
    pack_pytest(wheels := world.root / "wheels")
    world.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}
    if subprocess.run([need("python3"), "-c", "import ensurepip"]).returncode:
        missing("python3 cannot make a virtualenv")
    world.commit(
        {
            "pyproject.toml": PYPROJECT,
            "tools/backend.py": BACKEND,
            "src/shop.py": "TOTAL = 1\n",
            "tests/test_shop.py": "import shop\ndef test_total():\n    assert shop.TOTAL == 2\n",
        }
    )
    task = world.run("Mend the total\n$ echo 'TOTAL = 2' > src/shop.py", land=True)
    assert task.status == Status.SUCCEEDED, task
    # The checkout still held the wrong total while the check ran.
    assert outcomes(world, task) == [[("test", "pass", "fail")]]
    assert world.git("diff", "--name-only", "HEAD~") == "src/shop.py"
    assert world.git("status", "--short", "--ignored") == ""


def test_node(sandboxed):
    world = sandboxed
    need("npm")
    world.env["npm_config_offline"] = "true"
    package = {"scripts": {"test": "node --test"}, "dependencies": {"tax": "file:tax"}}
    world.commit(
        {
            "package.json": json.dumps(package),
            "tax/package.json": '{"name": "tax", "version": "1.0.0"}',
            "tax/index.js": "exports.rate = 1\n",
            "tax.test.js": "require('node:test')('rate', () => {\n"
            "  require('assert').equal(require('tax').rate, 1)\n})\n",
        }
    )
    broken = world.run("$ echo 'exports.rate = 2' > tax/index.js", land=True, rounds=0)
    assert outcomes(world, broken) == [[("test", "fail", "pass")]]
    task = world.run("$ echo 'exports.free = 0' >> tax/index.js", land=True)
    assert (task.status, broken.status) == (Status.SUCCEEDED, Status.NEEDS_ATTENTION), task
    assert world.git("diff", "--name-only", "HEAD~") == "tax/index.js"
    assert world.git("status", "--short", "--ignored") == ""
