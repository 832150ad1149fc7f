import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("sedlab", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("sedlab")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests leave the user's cache alone, unless SEDLAB_CACHE names one for them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEDLAB_CACHE", os.environ.get("SEDLAB_CACHE") or str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def reference_data():
    if not (folder := os.environ.get("SEDLAB_REFERENCE_DATA")):
        pytest.skip("SEDLAB_REFERENCE_DATA does not name the reference data")
    return Path(folder).resolve()
