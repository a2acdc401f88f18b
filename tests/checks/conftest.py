import pytest


class Folder:
    """A project's folder, and a PATH with only the named tools on it. Deriving runs none."""

    def __init__(self, root):
        self.path, self._programs = root / "shop", root / "programs"
        (self.path / ".git").mkdir(parents=True)
        self._programs.mkdir()
        self.env = {"PATH": str(self._programs)}

    def __str__(self):
        return str(self.path)

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else content.encode()
            (self.path / name).write_bytes(data)

    def install(self, *tools):
        for tool in tools:
            (self._programs / tool).touch(0o755)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
