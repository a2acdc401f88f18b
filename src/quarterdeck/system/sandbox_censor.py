"""Files that tools need, and that are therefore shown with the credentials taken out."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from quarterdeck.system.environment import URL_LOGIN, Environment, expand_home, is_secret
from quarterdeck.system.sandbox import Access, Overlay, Policy, access_to
from quarterdeck.system.sandbox_secrets import expanded, read_small
from quarterdeck.system.scrub_patterns import shaped

# Tools need these to find their registry.
_SETTINGS = (
    *("~/.npmrc", "~/.yarnrc", "~/.yarnrc.yml", "~/.bunfig.toml", "{config}/pnpm/rc"),
    *("~/.pip/pip.conf", "{config}/pip/pip.conf", "/etc/pip.conf", "{config}/uv/uv.toml"),
    *("{cargo}/config", "{cargo}/config.toml", "~/.gradle/gradle.properties", "~/.m2/settings.xml"),
    "~/.condarc",
)
_SETTINGS_NAMED_BY = (
    *("NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "UV_CONFIG_FILE"),
)
_CREDENTIAL = re.compile(
    r"""^[ \t]*[^\s=]*(?:_auth|token|password|secret|authident|extraheader|api_?key)["']?"""
    r"""[ \t]*[=: ][ \t]*(?!["']?\$\{)\S.*$"""  # `${NAME}` holds no secret
    r"|^[ \t]*helper[ \t]*=.*password=.*$"
    r"|(?<=<password>)[^<]*",
    re.IGNORECASE | re.MULTILINE,
)
_GIT_INCLUDE = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\n;#]*[^"\s;#])', re.MULTILINE)

# Agents run their commands in a login shell, which would export again what we withheld.
# Hiding these would lose nvm, pyenv and the like.
_START_UP = (
    *("~/.profile", "~/.bashrc", "~/.bash_profile", "~/.bash_login", "~/.bash_aliases"),
    *("{zsh}/.zshenv", "{zsh}/.zprofile", "{zsh}/.zshrc", "{zsh}/.zlogin"),
    "{config}/fish/config.fish",
)
_SOURCED = re.compile(r"""(?:^|[\s;&])(?:source|\.)[ \t]+"?(?:~|\$\{?HOME\}?)"?(/[\w./-]+)""")
# Only a value that is written out: one that is computed holds no secret.
_ASSIGNED = re.compile(
    r"""(?<![^\s;#])(?:set(?P<fish>(?:[ ]+-\w+)+[ ]+))?"""
    r"""(?P<name>[A-Z_][A-Z0-9_]*+)(?(fish)[ ]+|=)"""
    r"""(?P<value>(?:'[^']*'|"(?:[^"\\$`]|\\.)*+"|\\.|[^\s"'\\$`;&|()<>])++)(?![^\s;&|])"""
)


def censored_files(caller: Environment, checkout: str, git_dir: str) -> dict[str, str]:
    """What to show in place of each file that holds a credential."""
    shown = {}
    for files, censor in (
        (_settings_files(caller, checkout, git_dir), _censor_settings),
        (_start_up_files(caller), _censor_script),
    ):
        for file, text in files.items():
            if (clean := censor(text)) != text:
                shown[os.path.realpath(file)] = clean
    return shown


def censored_copies(policy: Policy, rules: dict[str, Access]) -> Iterator[Overlay]:
    """They lie beside the temp folder, where the confined process cannot touch them."""
    for file, text in policy.censored.items():
        if access_to(file, rules) != "none":
            data = os.fsencode(text)
            copy = Path(f"{policy.temp}.{hashlib.sha256(data).hexdigest()[:16]}")
            if not copy.exists():
                copy.write_bytes(data)
            yield Overlay(str(copy), file, writable=False)


def _settings_files(caller: Environment, checkout: str, git_dir: str) -> dict[str, str]:
    gits = expanded(("~/.gitconfig", "{config}/git/config"), caller)
    gits += [caller.get("GIT_CONFIG_GLOBAL", ""), os.path.join(git_dir, "config")]
    if os.path.isdir(modules := os.path.join(git_dir, "modules")):
        gits += glob.glob(os.path.join(glob.escape(modules), "*", "config"))
    files = expanded(_SETTINGS, caller) + [caller.get(name, "") for name in _SETTINGS_NAMED_BY]
    files += [os.path.join(checkout, ".npmrc")] if checkout else []
    for file, text in (found := _texts(gits)).items():
        included = (expand_home(path, caller) for path in _GIT_INCLUDE.findall(text))
        files += (os.path.join(os.path.dirname(file), path) for path in included)
    return found | _texts(files)


def _start_up_files(caller: Environment) -> dict[str, str]:
    found = _texts(expanded(_START_UP, caller))
    sourced = [f"~{path}" for text in found.values() for path in _SOURCED.findall(text)]
    return found | _texts(expanded(sourced, caller))


def _texts(files: list[str]) -> dict[str, str]:
    return {file: read_small(file) for file in files if os.access(file, os.R_OK)}


@lru_cache(maxsize=64)
def _censor_settings(text: str) -> str:
    return _CREDENTIAL.sub("", URL_LOGIN.sub("", text))


@lru_cache(maxsize=64)
def _censor_script(text: str) -> str:
    """A renamed variable leaves the script valid, and leaves a granted one as it was passed."""

    def withheld(found: re.Match[str]) -> str:
        if not is_secret(found["name"], found["value"]):
            return found[0]
        name = f"WITHHELD_{found['name']}"
        return f"set{found['fish']}{name}" if found["fish"] else f"{name}="

    text = _ASSIGNED.sub(withheld, URL_LOGIN.sub("", text))
    for _, (start, end) in reversed(list(shaped(text))):
        text = f"{text[:start]}withheld{text[end:]}"
    return text
