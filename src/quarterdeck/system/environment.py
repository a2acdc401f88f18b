"""What a child process may see of the caller's environment."""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

Environment = Mapping[str, str]

_SECRET_NAME = re.compile(
    r"TOKEN(?!IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY"
    r"|(^|_)(KEYS?|AUTH|PASS|PAT|DSN|COOKIE|JWT)($|_)|_PWD$",
    re.IGNORECASE,
)
_ALWAYS_PASSED = re.compile(r"_PROXY$|^SSL_CERT_|_CA_(CERTS|BUNDLE)$", re.IGNORECASE)
URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
URL_LOGIN = re.compile(r"(?:(?<=http://)|(?<=https://))[^/\s]+@")  # a token can be the user name
_REGISTRY = re.compile(r"INDEX|REGISTRY|FIND_LINKS|^GOPROXY$", re.IGNORECASE)
_AUTHORIZATION = re.compile(r"authorization:.*", re.IGNORECASE)
# These would point a child at the caller's checkout, virtualenv or session instead of its own.
_CALLER_ONLY = re.compile(
    r"VIRTUAL_ENV.*|UV_PROJECT_ENVIRONMENT|PWD|OLDPWD|TMUX.*|QUARTERDECK_.*|CLAUDECODE"
    r"|DBUS_SESSION_BUS_ADDRESS|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)"
)
_PYTHON_LAYOUT = ("src", "pyproject.toml", "setup.py", ".venv")


def for_child(caller: Environment, keep: Collection[str] = ()) -> dict[str, str]:
    """The caller's variables less secrets and its virtualenv. `keep` has names or `PREFIX_*`."""
    env = {}
    for name, value in caller.items():
        if _CALLER_ONLY.fullmatch(name):
            continue
        if "@" in value and _REGISTRY.search(name) and not is_kept(name, keep):
            value = URL_LOGIN.sub("", value)  # with no address, the public registry would be asked
        if not is_secret(name, value) or is_kept(name, keep):
            env[name] = value
    if virtualenv := caller.get("VIRTUAL_ENV"):
        folders = env.get("PATH", os.defpath).split(os.pathsep)
        env["PATH"] = os.pathsep.join(
            folder
            for folder in folders
            if os.path.dirname(os.path.normpath(folder)) != os.path.normpath(virtualenv)
        )
    return env


def without_git_logins(env: Environment, keep: Collection[str]) -> dict[str, str]:
    """Settings given to git by variable come in counted pairs, so none may simply be dropped."""
    return {
        name: _AUTHORIZATION.sub("", URL_LOGIN.sub("", value))
        if name.startswith(("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")) and not is_kept(name, keep)
        else value
        for name, value in env.items()
    }


def is_kept(name: str, keep: Collection[str]) -> bool:
    return any(fnmatchcase(name, kept) for kept in keep)


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _always_passed(name)


def moved_to(env: Environment, checkout: str, workspace: str, project: str) -> dict[str, str]:
    """Search paths that lead to the workspace's code, where the caller's lead to the checkout's."""
    moved = dict(env)
    if checkout == workspace:
        return moved
    inside = f"{checkout}{os.sep}"
    for name in {"PYTHONPATH", "NODE_PATH"} & env.keys():
        moved[name] = os.pathsep.join(
            workspace + path.removeprefix(checkout)
            if f"{path}{os.sep}".startswith(inside)
            else path
            for path in env[name].split(os.pathsep)
        )
    if inside in env.get("PATH", ""):
        moved["PATH"] = os.pathsep.join(
            path
            for path in env["PATH"].split(os.pathsep)
            if not (
                path.startswith(inside) and os.path.exists(os.path.join(path, "..", "pyvenv.cfg"))
            )
        )
    # With no virtualenv of its own, an editable install elsewhere would supply the checkout's code.
    present = {name for name in _PYTHON_LAYOUT if os.path.exists(os.path.join(project, name))}
    if "src" in present and present & {"pyproject.toml", "setup.py"} and ".venv" not in present:
        paths = (os.path.join(project, "src"), moved.get("PYTHONPATH"))
        moved["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return moved


def find_program(name: str, env: Environment, cwd: str = "/") -> str | None:
    """The absolute path that running `name` in `cwd` would execute."""
    if os.sep in name:
        return shutil.which(os.path.normpath(os.path.join(cwd, name)))
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    return shutil.which(name, path=os.pathsep.join(os.path.join(cwd, f) for f in folders))


def expand_home(path: str, env: Environment) -> str:
    """`~` as the caller means it, which may not be as the daemon does."""
    if "HOME" in env and (path == "~" or path.startswith("~/")):
        return env["HOME"] + path[1:]
    return os.path.expanduser(path)


def is_secret(name: str, value: str) -> bool:
    return is_secret_name(name) or bool(URL_PASSWORD.search(value) and not _always_passed(name))


def _always_passed(name: str) -> bool:
    return bool(_ALWAYS_PASSED.search(name)) or name.startswith("GIT_CONFIG_KEY_")
