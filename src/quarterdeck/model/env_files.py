"""Which files hold a project's variables, and so its secrets."""

_EXAMPLES = {"example", "sample", "template", "dist", "defaults", "schema"}
_SOURCE = (".js", ".mjs", ".cjs", ".ts", ".py", ".md", ".go", ".rs")


def is_env_file(name: str) -> bool:
    """Such as `.env`, `.env.local`, `.envrc` and `prod.env`, but not `.env.example`."""
    named = name.startswith(".env.") or name.endswith(".env") or name == ".envrc"
    return named and _EXAMPLES.isdisjoint(name.split(".")) and not name.endswith(_SOURCE)
