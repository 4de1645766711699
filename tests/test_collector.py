import gc

import pytest

import shapelens
from tests.models import model_path


@pytest.mark.parametrize("collects", [True, False])
def test_the_library_leaves_the_collector_as_it_was(collects):
    (gc.enable if collects else gc.disable)()
    try:
        model = shapelens.load(model_path("mindir/net_unet"))
        shapelens.diff(model, model)
        with pytest.raises(shapelens.RequestError):
            model.symbolic(dims={"nothing": 1})
        assert gc.isenabled() == collects
    finally:
        gc.enable()
