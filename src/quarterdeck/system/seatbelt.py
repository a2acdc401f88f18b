"""A policy as a profile for macOS's `sandbox-exec`. Nobody has run this on macOS yet."""

import os
from collections.abc import Sequence

from quarterdeck.system.environment import Environment
from quarterdeck.system.sandbox import Access, Policy, cache_variables, existing
from quarterdeck.system.sandbox_censor import censored_copies

PROGRAM = "/usr/bin/sandbox-exec"  # never one from PATH

_SERVICES = (
    *("system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper"),
    *("SecurityServer", "trustd.agent", "ocspd", "networkd", "FSEvents"),
    *("SystemConfiguration.DNSConfiguration", "SystemConfiguration.configd"),
)
_BASE = (
    "(version 1)",
    "(deny default)",
    "(allow process-exec process-fork pseudo-tty system-socket sysctl-read user-preference-read)",
    "(allow signal process-info* (target same-sandbox))",
    "(allow ipc-posix-sem ipc-posix-shm)",
    '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
    *(f'(allow mach-lookup (global-name "com.apple.{name}"))' for name in _SERVICES),
    "(allow file-read*)",
    '(allow file-write-data (literal "/dev/null") (subpath "/dev/fd"))',
    '(allow file-write* file-ioctl (literal "/dev/ptmx"))',
    '(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+")'
    ' (extension "com.apple.sandbox.pty")))',
    # Of the Unix sockets only the resolver's is open, and those in folders that it may write.
    '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
    '(allow network-bind network-inbound (local ip "*:*"))',
)
_CHANGE = "file-write* network-bind network-outbound"
_RULES: dict[Access, tuple[str, ...]] = {
    "write": (f"allow file-read* {_CHANGE}",),
    "read": ("allow file-read*", f"deny {_CHANGE}"),
    # A workspace lies within our hidden state, and the way to it must still resolve.
    "none": (f"deny file-read* {_CHANGE}", "allow file-read-metadata"),
}
# With no mounts, a censored copy is of use only to a tool that can be pointed at it.
_POINTED_BY = {
    ".gitconfig": "GIT_CONFIG_GLOBAL",
    ".npmrc": "NPM_CONFIG_USERCONFIG",
    "pip.conf": "PIP_CONFIG_FILE",
    "uv.toml": "UV_CONFIG_FILE",
}


def confine(
    policy: Policy, argv: Sequence[str], env: Environment
) -> tuple[list[str], dict[str, str]]:
    """The arguments of `sandbox-exec`, and its environment. Paths are parameters, never code."""
    cache = policy.cache or policy.temp
    variables = {**env, **cache_variables(policy.temp, cache), "CARGO_HOME": f"{cache}/cargo"}
    rules = policy.rules()
    rules |= dict.fromkeys(existing([policy.temp, cache]), "write")
    for copy in list(censored_copies(policy, rules)):
        name = os.path.basename(copy.target)
        if name != "config":  # git does not run without a repository's own
            rules |= {copy.target: "none", os.path.realpath(copy.source): "read"}
        if name in _POINTED_BY:
            variables[_POINTED_BY[name]] = copy.source
    profile, parameters = list(_BASE), []
    for number, path in enumerate(sorted(rules)):  # the last rule that matches decides
        profile += (f'({rule} (subpath (param "P{number}")))' for rule in _RULES[rules[path]])
        parameters.append(f"-DP{number}={path}")
    return ["-p", "\n".join(profile), *parameters, "--", *argv], variables
