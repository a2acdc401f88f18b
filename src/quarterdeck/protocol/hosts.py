"""The saved hosts, in this machine's config.toml."""

import json

from quarterdeck.config.edit import change
from quarterdeck.config.hosts import HostSettings, check_destination
from quarterdeck.config.load import read, refuse
from quarterdeck.config.settings import Settings
from quarterdeck.model.errors import Refused
from quarterdeck.protocol.remote import RemoteHome
from quarterdeck.system.paths import Home


def saved(local: Home) -> dict[str, HostSettings]:
    """A mistake is refused: with a key left out, a name could lead to another machine."""
    reading = read(local.config_file, Settings)
    refuse(each for each in reading.problems if each.key.partition(".")[0] in ("", "hosts"))
    return reading.settings.hosts


def find(local: Home, name: str) -> RemoteHome:
    """A name that is not saved goes to ssh as it is."""
    check_destination(name)
    return RemoteHome(local, name, saved(local).get(name, HostSettings()))


def save(local: Home, name: str, **values: str | None) -> None:
    """Adds the host, or changes the keys that are given."""
    import tomlkit

    check_destination(name)
    table = tomlkit.inline_table()
    table.update(read(local.config_file, Settings).values.get("hosts", {}).get(name, {}))
    table.update({key: value for key, value in values.items() if value})
    table.setdefault("ssh", name)
    change(local.config_file, Settings, _key(name), table.as_string())


def remove(local: Home, name: str) -> None:
    if name not in read(local.config_file, Settings).values.get("hosts", {}):
        raise Refused("unknown_host", f"No host is saved as {name[:80]!r}.")
    change(local.config_file, Settings, _key(name), None)


def _key(name: str) -> str:
    return f"hosts.{json.dumps(name)}"
