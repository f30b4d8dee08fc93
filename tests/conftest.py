import matplotlib.pyplot as plt
import pytest

pytest.register_assert_rewrite("tests.contract", "tests.labels")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def known_miss(request):
    """Ends a test in a strict xfail. Call it last, after asserting a floor and recording.

    Each of `targets` says whether a nominal level was reached. Once one is, the test fails
    until that target becomes an assertion.
    """

    def expect(reason, *targets):
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
        assert any(targets)

    return expect


@pytest.fixture(scope="module")
def client():
    """A real Dask cluster on this machine."""
    from distributed import Client

    local = {
        "host": "127.0.0.1",
        # Any free port: two test modules may each start a cluster at once.
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": None,
    }
    with Client(n_workers=2, threads_per_worker=1, **local) as client:
        yield client


@pytest.fixture
def on_cluster(client):
    """Runs work on that cluster through joblib, and checks that its workers took part."""
    import joblib

    def tasks_done():
        return sum(
            client.run(lambda dask_worker: dask_worker.state.executed_count).values()
        )

    def run(work):
        before = tasks_done()
        with joblib.parallel_config(backend="dask", n_jobs=-1):
            answer = work()
        assert tasks_done() > before
        return answer

    return run
