import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.terminals.core import core_class
from tests.support.needs import missing


@pytest.fixture(params=["ghostty", "pyte"], scope="session")
def core_name(request):
    try:
        core_class(request.param)
    except Refused as refused:
        missing(refused.message)
    return request.param
