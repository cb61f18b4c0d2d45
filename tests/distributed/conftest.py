import re
import sys

import numpy as np
import pytest

from tests.distributed.mock_nccl import MockNccl
from tests.oracle import ROOT


@pytest.fixture
def mock(monkeypatch):
    library = MockNccl()
    library.install(monkeypatch)
    return library


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """Save the programs of the docs, where they can be imported."""
    folder, names = tmp_path_factory.mktemp("examples"), []
    page = (ROOT / "docs" / "distributed.md").read_text("utf-8")
    for name, text in re.findall(r"```python\n# (\w+)\.py\n(.*?)```", page, re.DOTALL):
        (folder / f"{name}.py").write_text(text)
        names.append(name)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield folder
    for name in names:
        sys.modules.pop(name, None)


@pytest.fixture(scope="module")
def centres(examples):
    """What SciPy finds in the points of two ranks."""
    from kmeans import some_points
    from scipy.cluster.vq import kmeans2

    points = np.concatenate([some_points(seed).get() for seed in range(2)])
    return kmeans2(points, np.array([[-1.0, 0.0], [8.0, 9.0], [25.0, 20.0]]), iter=4)[0]
