from tests.tui.conftest import same_everywhere  # noqa: F401
