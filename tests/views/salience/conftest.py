import pytest

import sedlab

SMALL = {"rbm_units": 8, "crbm_units": 4, "rbm_epochs": 2, "rbm_frames": 1000}
SMALL |= {"networks": 1, "epochs": 2, "batches": 2, "excerpt": 2}


@pytest.fixture(scope="session")
def integrate(tiny_data):
    """Starts a very small run of `integrated`."""
    pytest.importorskip("torch")
    return lambda out, **options: sedlab.train(tiny_data, out=out, system="integrated", **SMALL | options)
