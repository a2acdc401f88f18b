"""The fetch tool's limits, as a decision on strings: no connection and no look-up is made."""

import socket

import pytest

from quarterdeck.config.rules import Fetch
from quarterdeck.engine.fetch import judge

CLOSED = """
169.254.169.254 169.254.169.254. 2852039166 0xa9fea9fe 0XA9.0xFE.0xa9.0xfe 0251.0376.0251.0376
169.254.43518 169.16689662 %31%36%39.254.169.254 \uff11\uff16\uff19\u3002254.169.254
docs.example@169.254.169.254 a:b@c@169.254.169.254:80
[::ffff:169.254.169.254] [::ffff:a9fe:a9fe] [::169.254.169.254] [64:ff9b::a9fe:a9fe]
[2002:a9fe:a9fe::] [fe80::1] [fe80::1%25eth0] [fd00:ec2::254] [ff02::1] [::] [2001:db8::1]
metadata.google.internal METADATA.google.internal. 100.100.100.200 168.63.129.16 192.0.0.192
0 0.0.0.0 224.0.0.1 240.0.0.1 255.255.255.255 192.0.2.1 198.18.0.1
"""
PUBLIC = "93.184.216.34"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    for name in ("socket", "getaddrinfo", "gethostbyname"):
        monkeypatch.delattr(socket, name)


def effect(host, resolved=None, **settings):
    return judge(f"http://{host}/path", Fetch(**settings), resolved).effect


def test_link_local_metadata_and_reserved_are_refused_whatever_is_set():
    names = ("169.254.169.254", "metadata.google.internal", "fd00:ec2::254", "docs.example")
    opened = Fetch(domains=names, allow_private=True, private_hosts=names)
    for host in CLOSED.split():
        assert "link-local" in judge(f"http://{host}/", opened).because, host
    assert judge("http://docs.example/", opened, [PUBLIC, "169.254.0.1"]).effect == "deny"


@pytest.mark.parametrize(
    "url",
    [
        *("file:///etc/passwd", "ftp://a.example", "a.example", "http://", "http://[", ""),
        *("http://a.example\\@b.example/", "http://a.\texample/", "http://1.2.3.4.5/"),
        *("http://a..example/", "http://0x/", "http://4294967296/", "http://a%2fb.example/"),
    ],
)
def test_what_is_not_plainly_a_web_address_is_refused(url):
    assert judge(url, Fetch()).effect == "deny"


def test_loopback_is_allowed_also_with_a_list():
    for host in ("localhost:3000", "LOCALHOST.", "127.0.0.1", "127.1", "2130706433", "[::1]:80"):
        assert effect(host, domains=()) == effect(host, [], domains=()) == "allow", host
    assert effect("stranger.example", ["127.0.0.1"]) == "ask"


def test_private_addresses_open_by_setting_or_by_name():
    for host in ("10.0.0.1", "012.1", "172.16.0.1", "192.168.1.1", "[fd12::1]", "[::ffff:a00:1]"):
        assert (effect(host), effect(host, allow_private=True)) == ("deny", "ask"), host
    assert effect("10.0.0.1", private_hosts=("10.0.0.1",)) == "allow"
    assert effect("wiki.example", ["10.0.0.1"], private_hosts=("wiki.example",)) == "allow"
    assert effect("wiki.example", [PUBLIC, "10.0.0.1"], domains=("wiki.example",)) == "deny"


def test_the_list_of_domains():
    allowed = ("docs.example", "DOCS.example.:8080", "a.b.wide.example")
    denied = ("a.docs.example", "wide.example", "notwide.example", "docs.example@other.example")
    domains = ("docs.example", "*.wide.example")
    assert {effect(host, [PUBLIC], domains=domains) for host in allowed} == {"allow"}
    assert {effect(host, [PUBLIC], domains=domains) for host in denied} == {"deny"}
    assert (effect("docs.example", [PUBLIC]), effect("docs.example", [])) == ("ask", "deny")
