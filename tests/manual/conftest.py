import pytest

from tests.in_process import jobs_in_this_process
from tests.manual.reader import TINY_MODELS, Reader


@pytest.fixture(scope="session")
def tiny_models(tiny_model):
    return {name: tiny_model(kind) for name, kind in TINY_MODELS.items()}


@pytest.fixture
def reader(imsl, tiny_models, tmp_path, monkeypatch):
    with jobs_in_this_process():
        yield Reader(imsl, monkeypatch, tmp_path, tiny_models)
