import pytest

from tests.cluster import slurm


@pytest.fixture
def cluster(sandboxed):
    with slurm.cluster() as cluster:
        cluster.serve(sandboxed)
        yield cluster
        sandboxed.close()
