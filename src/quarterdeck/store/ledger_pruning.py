"""Taking tasks out of the database. Their cost stays in the ledger."""

import json
from collections.abc import Sequence

_GONE = "(SELECT value FROM json_each(?1))"


def forgetting(tasks: Sequence[int]) -> list[tuple[str, tuple[object, ...]]]:
    # The highest ids are kept, so that none is ever given out again.
    marks = (
        f"REPLACE INTO flags SELECT 'last_{table}', max(value) FROM (SELECT max(id) AS value "
        f"FROM {table} UNION SELECT value FROM flags WHERE name = 'last_{table}' UNION SELECT 0)"
        for table in ("tasks", "approvals")
    )
    deletions = (
        f"DELETE FROM tasks WHERE id IN {_GONE}",
        *(f"DELETE FROM {table} WHERE task IN {_GONE}" for table in ("plans", "attempts")),
        f"DELETE FROM search WHERE rowid IN {_GONE}",
        f"DELETE FROM approvals WHERE json_extract(record, '$.task') IN {_GONE}",
        f"DELETE FROM receipts WHERE coalesce(json_extract(result, '$.task'), "
        f"iif(json_type(result, '$.packages') = 'array', json_extract(result, '$.id'), 0)) "
        f"IN {_GONE}",
    )
    ids = json.dumps(tasks)
    merge = ("INSERT INTO search (search) VALUES ('optimize')", ())  # or it keeps their words
    return [*((sql, ()) for sql in marks), *((sql, (ids,)) for sql in deletions), merge]
