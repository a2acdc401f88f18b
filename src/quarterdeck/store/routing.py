"""Storing what the router has learnt."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from quarterdeck.model.routing import Experience, Rating


@dataclass(frozen=True)
class Forgotten:
    table: Literal["experience", "ratings"]


Learnt = Experience | Rating | Forgotten


def learnt_statement(record: Learnt) -> tuple[str, tuple[object, ...]]:
    match record:
        case Forgotten():
            return f"DELETE FROM {record.table}", ()
        case Experience():
            text = msgspec.json.encode(record).decode()
            return "REPLACE INTO experience VALUES (?, ?)", (record.key, text)
        case Rating():
            key = record.task, record.package
            if not record.stars:
                return "DELETE FROM ratings WHERE task = ? AND package = ?", key
            text = msgspec.json.encode(record).decode()
            return "REPLACE INTO ratings VALUES (?, ?, ?)", (*key, text)
