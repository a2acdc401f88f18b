"""Where an agent's fetch tool may go. Nothing here connects or looks a name up."""

import re
import socket
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Literal
from urllib.parse import unquote, urlsplit

from quarterdeck.config.rules import Fetch
from quarterdeck.model.rules import Ruling

Address = IPv4Address | IPv6Address
Reach = Literal["public", "loopback", "private", "closed"]

_PRIVATE = [
    ip_network(block)
    for block in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")
]
# Metadata services that lie outside the link-local block, and the blocks that tunnel IPv4.
_CLOSED = [
    ip_network(block)
    for block in (
        *("100.100.100.200/32", "168.63.129.16/32", "192.0.0.0/24", "192.88.99.0/24"),
        *("fd00:ec2::/32", "fd20:ce::254/128", "fd00:c1::/32", "fec0::/10"),
        *("2001::/32", "2002::/16"),
    )
]
_NAT64 = ip_network("64:ff9b::/96")
_METADATA_NAMES = {
    *("metadata", "metadata.google.internal", "metadata.goog", "metadata.tencentyun.com"),
    *("instance-data", "instance-data.ec2.internal"),
}
_NUMERIC = re.compile(r"(?:.*\.)?(?:\d+|0x[\da-f]*)")
_NEVER = Ruling("deny", "fetch", "it is a link-local, metadata or reserved address")


def host_of(url: str) -> str | None:
    """As a browser would read it; None for a URL that parsers could read in different ways."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or re.search(r"[\\\x00-\x1f]", url):
            return None
        return _canonical(unquote(parts.hostname or ""))
    except ValueError:
        return None


def needs_look_up(host: str) -> bool:
    return not _literal(host) and host != "localhost"


def judge(url: str, settings: Fetch, resolved: Sequence[str] | None = None) -> Ruling:
    """`resolved` has the host's addresses, or is None to judge by the URL alone."""
    if not (host := host_of(url)):
        return Ruling("deny", "fetch", "it is not a plain http or https address")
    literal = _literal(host)
    reaches = {_reach(each) for each in ([literal] if literal else map(ip_address, resolved or ()))}
    if host in _METADATA_NAMES or "closed" in reaches:
        return _NEVER
    if not needs_look_up(host) and reaches <= {"loopback"}:
        return Ruling("allow", "fetch", "it is this machine")
    named = _listed(host, settings.private_hosts)
    if "private" in reaches and not (named or settings.allow_private):
        return Ruling("deny", "fetch.private_hosts", "it is a private address that is not opened")
    if named or _listed(host, settings.domains or ()):
        return Ruling("allow", "fetch.private_hosts" if named else "fetch.domains", "it is listed")
    if settings.domains is not None:
        return Ruling("deny", "fetch.domains", "its host is not listed")
    if resolved is not None and not reaches:
        return Ruling("deny", "fetch", "its host has no address")
    return Ruling("ask")


def _canonical(host: str) -> str:
    """Raises ValueError for what is neither a name nor an address."""
    if ":" in host:
        return str(IPv6Address(host))
    name = host.encode("idna").decode().lower().removesuffix(".")
    if not re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", name):
        raise ValueError(host)
    if not _NUMERIC.fullmatch(name):
        return name
    try:
        return str(IPv4Address(socket.inet_aton(name)))  # decimal, octal, hex and short forms
    except OSError:
        raise ValueError(host) from None


def _literal(host: str) -> Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def _reach(address: Address) -> Reach:
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    if address.is_loopback:
        return "loopback"
    if any(address in block for block in _CLOSED):
        return "closed"
    if any(address in block for block in _PRIVATE):
        return "private"
    ordinary = address.is_global and not (address.is_multicast or address.is_reserved)
    return "public" if ordinary else "closed"


def _listed(host: str, entries: Iterable[str]) -> bool:
    for entry in entries:
        try:
            name = _canonical(entry.removeprefix("*."))
        except ValueError:
            continue  # no URL has such a host
        if host.endswith(f".{name}") if entry.startswith("*.") else host == name:
            return True
    return False
