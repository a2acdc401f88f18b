"""The statements that store schedules and templates."""

import msgspec

from quarterdeck.model.schedule import Schedule, Template


def schedule_statement(record: Schedule | Template) -> tuple[str, tuple[object, ...]]:
    """Neither is scrubbed, since it must run as written: one that holds a secret is refused."""
    table, key = (
        ("schedules", record.id) if isinstance(record, Schedule) else ("templates", record.name)
    )
    if record.removed:
        return f"DELETE FROM {table} WHERE id = ?", (key,)
    return f"REPLACE INTO {table} VALUES (?, ?)", (key, msgspec.json.encode(record).decode())
