from tests.tui.conftest import same_everywhere, screen  # noqa: F401
