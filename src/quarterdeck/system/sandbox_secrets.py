"""Where a user keeps credentials, and the sockets through which a process could get out."""

import glob
import hashlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from quarterdeck.model.env_files import is_env_file
from quarterdeck.system.environment import URL_LOGIN, Environment, expand_home, is_kept
from quarterdeck.system.sandbox import TEMP, Overlay, Policy, access_to, existing, is_within

MAX_SETTINGS_BYTES = 1 << 20

_STORES = (
    *("~/.ssh", "~/.gnupg", "~/.aws", "~/.azure", "~/.kube", "~/.docker", "~/.oci"),
    *("~/.git-credentials", "~/.git-credential-cache", "~/.cache/git/credential", "~/.netrc"),
    *("~/.pypirc", "~/.gem/credentials", "~/.composer/auth.json", "~/.cache/huggingface/token"),
    *("~/.password-store", "~/.vault-token", "~/.pgpass", "~/.terraform.d/credentials.tfrc.json"),
    *("~/.bash_history", "~/.zsh_history", "~/.Xauthority", "~/.screen", "~/.mozilla"),
    *("{config}/gcloud", "{config}/gh", "{config}/glab-cli", "{config}/git/credentials"),
    *("{config}/containers/auth.json", "{config}/composer/auth.json", "{config}/op"),
    *("{config}/pypoetry/auth.toml", "{config}/rclone", "{config}/github-copilot"),
    *("{config}/google-chrome", "{config}/chromium", "{data}/keyrings", "{data}/uv/credentials"),
    *("{data}/python_keyring", "{cargo}/credentials", "{cargo}/credentials.toml"),
)
_SOCKETS = (
    *("/run/user", "/run/docker.sock", "/run/docker", "/run/containerd", "/run/podman"),
    *("/run/dbus", "/run/systemd/private", "/run/screen", "/run/libvirt", "/run/snapd.socket"),
    *("~/.colima", "~/.lima", "~/.orbstack/run", "~/.1password"),
)
# Each variable moves a store, or says where a socket is. The pattern finds the paths in its value.
_WHOLE, _LIST, _UNIX = r"\A/.+", r"(?:\A|(?<=:))/[^:]+", r"(?<=\Aunix:)/.+"
_NAMED_BY = {
    **dict.fromkeys(("GNUPGHOME", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "GH_CONFIG_DIR"), _WHOLE),
    **dict.fromkeys(("AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"), _WHOLE),
    **dict.fromkeys(("GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "NETRC"), _WHOLE),
    **dict.fromkeys(("AZURE_CONFIG_DIR", "PASSWORD_STORE_DIR", "REGISTRY_AUTH_FILE"), _WHOLE),
    **dict.fromkeys(("SSH_AUTH_SOCK", "XDG_RUNTIME_DIR", "XAUTHORITY", "SCREENDIR"), _WHOLE),
    **dict.fromkeys(("VSCODE_IPC_HOOK_CLI", "VSCODE_GIT_IPC_HANDLE", "NVIM"), _WHOLE),
    **dict.fromkeys(("WEZTERM_UNIX_SOCKET", "SWAYSOCK", "I3SOCK"), _WHOLE),
    **dict.fromkeys(("KUBECONFIG", "GPG_AGENT_INFO"), _LIST),
    **dict.fromkeys(("DOCKER_HOST", "CONTAINER_HOST", "KITTY_LISTEN_ON"), _UNIX),
    "TMUX": r"\A/[^,]+",
    "DBUS_SESSION_BUS_ADDRESS": r"(?<=path=)/[^,;]+",
}
# Tools need these to find their registry, so they are shown with the credentials taken out.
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
_NOT_SEARCHED = {".git", "node_modules", ".venv", "__pycache__"}


def secret_places(caller: Environment, keep: Collection[str]) -> list[str]:
    """What to hide. A process that keeps a variable may also use what that names."""
    tmux = os.path.join(caller.get("TMUX_TMPDIR") or TEMP, f"tmux-{os.getuid()}")
    places = [*(_expand(place, caller) for place in (*_STORES, *_SOCKETS)), tmux]
    places += named_places(caller, [name for name in _NAMED_BY if not is_kept(name, keep)])
    # A variable may name the home or the temp folder itself, and nothing would run without those.
    needed = existing([expand_home("~", caller), TEMP])
    return [place for place in existing(places) if not any(is_within(n, place) for n in needed)]


def named_places(caller: Environment, names: Collection[str]) -> list[str]:
    return [
        os.path.normpath("/" + (unquote(path) if name.startswith("DBUS") else path).lstrip("/"))
        for name, pattern in _NAMED_BY.items()
        if name in caller and is_kept(name, names)
        for path in re.findall(pattern, caller[name])
    ]


def settings_with_credentials(caller: Environment, checkout: str, git_dir: str) -> list[str]:
    gits = [_expand(place, caller) for place in ("~/.gitconfig", "{config}/git/config")]
    gits += [caller.get("GIT_CONFIG_GLOBAL", ""), os.path.join(git_dir, "config")]
    gits += glob.glob(os.path.join(glob.escape(git_dir), "modules", "*", "config"))
    files = [_expand(place, caller) for place in _SETTINGS]
    files += [caller.get(name, "") for name in _SETTINGS_NAMED_BY]
    files += [os.path.join(checkout, ".npmrc")] if checkout else []
    for file in gits:
        included = (expand_home(path, caller) for path in _GIT_INCLUDE.findall(read_small(file)))
        files += [file, *(os.path.join(os.path.dirname(file), path) for path in included)]
    return [file for file in existing(files) if censor(text := read_small(file)) != text]


def censor(text: str) -> str:
    return _CREDENTIAL.sub("", URL_LOGIN.sub("", text))


def censored_copies(policy: Policy) -> Iterator[Overlay]:
    """They lie beside the temp folder, where the confined process cannot touch them."""
    rules = policy.rules() if policy.censored else {}
    for file in policy.censored:
        if access_to(file, rules) != "none":
            text = os.fsencode(censor(read_small(file)))
            copy = Path(f"{policy.temp}.{hashlib.sha256(text).hexdigest()[:16]}")
            if not copy.exists():
                copy.write_bytes(text)
            yield Overlay(str(copy), file, writable=False)


def env_files(top: str) -> list[str]:
    """Those in a folder and beneath it, outside installed packages. It blocks."""
    found = []
    for parent, folders, files in os.walk(top):
        found += [os.path.join(parent, name) for name in files if is_env_file(name)]
        folders[:] = [] if "pyvenv.cfg" in files else set(folders) - _NOT_SEARCHED
    return sorted(found)


def read_small(path: str) -> str:
    """Empty for what is missing, unreadable or not a file."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return os.fsdecode(file.read(MAX_SETTINGS_BYTES))
    return ""


def _expand(place: str, env: Environment) -> str:
    place = place.format(
        config=env.get("XDG_CONFIG_HOME") or "~/.config",
        data=env.get("XDG_DATA_HOME") or "~/.local/share",
        cargo=env.get("CARGO_HOME") or "~/.cargo",
    )
    return expand_home(place, env)
