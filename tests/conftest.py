import matplotlib.pyplot as plt
import pytest

pytest.register_assert_rewrite("tests.contract")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
