"""Where a user keeps credentials, and the sockets through which a process could get out."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from urllib.parse import unquote

from quarterdeck.model.env_files import is_env_file
from quarterdeck.system.environment import Environment, expand_home, is_kept
from quarterdeck.system.paths import USER_ID
from quarterdeck.system.sandbox import TEMP, existing, is_within

MAX_SETTINGS_BYTES = 1 << 20

_STORES = (
    *("~/.ssh", "~/.gnupg", "~/.aws", "~/.azure", "~/.kube", "~/.docker", "~/.oci"),
    *("~/.git-credentials", "~/.git-credential-cache", "~/.cache/git/credential", "~/.netrc"),
    *("~/.pypirc", "~/.gem/credentials", "~/.composer/auth.json", "~/.cache/huggingface/token"),
    *("~/.password-store", "~/.vault-token", "~/.pgpass", "~/.terraform.d/credentials.tfrc.json"),
    *("~/.Xauthority", "~/.screen", "~/.mozilla"),
    *("{config}/gcloud", "{config}/gh", "{config}/glab-cli", "{config}/git/credentials"),
    *("{config}/containers/auth.json", "{config}/composer/auth.json", "{config}/op"),
    *("{config}/pypoetry/auth.toml", "{config}/rclone", "{config}/github-copilot"),
    *("{config}/google-chrome", "{config}/chromium", "{data}/keyrings", "{data}/uv/credentials"),
    *("{data}/python_keyring", "{cargo}/credentials", "{cargo}/credentials.toml"),
)
_HISTORIES = (
    *("~/.bash_history", "~/.bash_sessions", "~/.history", "~/.sh_history", "~/.histfile"),
    *("{zsh}/.zsh_history", "{zsh}/.zhistory", "{zsh}/.zsh_sessions", "{data}/atuin"),
    *("{data}/fish/fish_history", "{config}/nushell/history.txt", "~/.python_history"),
    *("~/.node_repl_history", "~/.psql_history", "~/.mysql_history", "~/.rediscli_history"),
)
_SOCKETS = (
    *("/run/user", "/run/docker.sock", "/run/docker", "/run/containerd", "/run/podman"),
    *("/run/dbus", "/run/systemd/private", "/run/screen", "/run/libvirt", "/run/snapd.socket"),
    *("/run/munge", "/run/slurm", "/run/slurmctld"),  # with these it could start a Slurm job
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
    **dict.fromkeys(("WEZTERM_UNIX_SOCKET", "SWAYSOCK", "I3SOCK", "HISTFILE"), _WHOLE),
    **dict.fromkeys(("KUBECONFIG", "GPG_AGENT_INFO"), _LIST),
    **dict.fromkeys(("DOCKER_HOST", "CONTAINER_HOST", "KITTY_LISTEN_ON"), _UNIX),
    "TMUX": r"\A/[^,]+",
    "DBUS_SESSION_BUS_ADDRESS": r"(?<=path=)/[^,;]+",
}
_NOT_SEARCHED = {".git", "node_modules", ".venv", "__pycache__"}


def secret_places(caller: Environment, keep: Collection[str]) -> list[str]:
    """What to hide. A process that keeps a variable may also use what that names."""
    tmux = os.path.join(caller.get("TMUX_TMPDIR") or TEMP, f"tmux-{USER_ID}")
    places = [*expanded((*_STORES, *_HISTORIES, *_SOCKETS), caller), tmux]
    places += named_places(caller, [n for n in _NAMED_BY if n in caller and not is_kept(n, keep)])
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


def expanded(places: Iterable[str], env: Environment) -> list[str]:
    """Each starts at the root, at `~`, or at a folder that a variable can move."""
    folders = {
        "~": "~",
        "{config}": env.get("XDG_CONFIG_HOME") or "~/.config",
        "{data}": env.get("XDG_DATA_HOME") or "~/.local/share",
        "{cargo}": env.get("CARGO_HOME") or "~/.cargo",
        "{zsh}": env.get("ZDOTDIR") or "~",
    }
    tops = {name: expand_home(folder, env) for name, folder in folders.items()} | {"": ""}
    return [f"{tops[top]}/{rest}" for top, _, rest in (place.partition("/") for place in places)]
