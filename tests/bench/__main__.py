"""`make bench`: each speed target beside its peer. ARGS names the parts to run."""

import importlib
import sys

from quarterdeck.cli.common import table

PARTS = ("terminal", "engine", "streaming", "diff", "ledger", "routing", "mcp")

rows = [("WHAT", "QUARTERDECK", "PEER", "TARGET")]
for part in sys.argv[1:] or PARTS:
    print(f"Measuring: {part}", file=sys.stderr)
    rows += importlib.import_module(f"tests.bench.{part}").rows()
print(table(rows))
