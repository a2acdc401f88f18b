"""One entry in another program's JSON or TOML settings. The rest of the file is kept."""

import json
from pathlib import Path
from typing import Any

import tomlkit

from quarterdeck.config.edit import write_text
from quarterdeck.model.errors import Refused


class SettingsFile:
    def __init__(self, path: str, table: str, name: str) -> None:
        self._path, self._table, self._name = path, table, name
        self._is_toml = path.endswith(".toml")

    def entry(self) -> Any:
        return self._load().get(self._table, {}).get(self._name)

    def put(self, entry: dict[str, Any]) -> None:
        document = self._load()
        if self._table in document:
            document[self._table][self._name] = entry
        else:
            document[self._table] = {self._name: entry}
        self._save(document)

    def remove(self) -> None:
        document = self._load()
        del document[self._table][self._name]
        if self._table in document and not document[self._table]:
            del document[self._table]
        self._save(document)

    def _load(self) -> Any:
        try:
            text = Path(self._path).read_text(encoding="utf-8-sig")
            document = tomlkit.parse(text) if self._is_toml else json.loads(text.strip() or "{}")
            if not isinstance(document, dict) or not isinstance(
                document.get(self._table, {}), dict
            ):
                raise ValueError(f"it has no place for `{self._table}`")
        except FileNotFoundError:
            return tomlkit.document() if self._is_toml else {}
        except (OSError, ValueError) as error:
            kind = "TOML" if self._is_toml else "JSON without comments"
            problem = f"Cannot read {self._path} as {kind}, so it is left alone: {error}."
            raise Refused("bad_settings", problem) from None
        return document

    def _save(self, document: Any) -> None:
        if self._is_toml:
            write_text(self._path, tomlkit.dumps(document))
        else:
            write_text(self._path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
