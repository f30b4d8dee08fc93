import pandas as pd
import pytest

from statnb import species
from tests.containers import AWKWARD_LABEL
from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties
from tests.species.calls import CALLS, TABLE

pytestmark = [
    pytest.mark.filterwarnings(f"ignore:{words}")
    for words in ("The chains did not", ".*ignores that these groups", "In a nested")
]
test_properties = properties(CALLS)


@pytest.mark.parametrize("label", [AWKWARD_LABEL, "_plot 1"])
def test_labels_come_back_as_text(label):
    post = species.fit(pd.DataFrame(TABLE, [label, "b", "c"]), model="hdp")
    future = post.predict(5, draws=20)
    assert f"new to {label}" in future.summary().index
    assert label in post.parameters().loc["concentration"].index
    ax = future.plot(group=label)
    ax.figure.canvas.draw()
    assert label[:7] in ax.get_legend().get_texts()[0].get_text()


@pytest.mark.slow
def test_ctrl_c_at_any_moment_is_only_an_interrupt():
    run_capped("""
import os, signal
from statnb import species
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGINT))
model = species.PitmanYor(1, 0.1)
model.interval_new([3, 1], 30_000)
for delay in rng.uniform(0.002, 0.004, 200):
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, delay)
        while True:
            model.interval_new([3, 1], 30_000)
""")


@pytest.mark.slow
def test_limits_under_a_cap():
    run_capped(
        """
from statnb import species
from statnb.species import Dirichlet, Frequencies, PitmanYor
post = species.fit([[5, 2, 1, 1, 0], [3, 0, 1, 0, 1]])
exact = species.Hierarchical(Dirichlet(1), Dirichlet(1))
for call, words in [
    (lambda: species.count_table(np.arange(10**5), np.arange(10**5)), "2e8 cells"),
    (lambda: species.fit(Frequencies([1], [10**12]), model="py"), "2e8 cells"),
    (lambda: PitmanYor(5, 0.9).sample(10**12), "1e7 expected"),
    (lambda: species.CommonAtoms(1, 1e9).sample([9, 9]), "1e6 species"),
    (lambda: species.GMStable(0.5, 0.5).sample([10**8, 9]), "sum of n"),
    (lambda: exact.discovery(np.full((9, 999), 99)), "too large"),
    (lambda: post.predict(10**15), "too large to simulate"),
]:
    with pytest.raises(ValueError, match=words):
        call()
assert species.fit_pitman_yor(Frequencies([1, 2, 10**9], [10**12, 10**11, 3])).converged
reads = species.Hierarchical(PitmanYor(5, 0.2), PitmanYor(20, 0.4)).sample([10**7] * 3, rng=0)
assert reads.max() > 10**6 and species.fit(reads).converged
""",
        memory_mb=1000,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "bar"),
    [
        ("fit(rng.poisson(rng.lognormal(2, 2, 3000), (20, 3000)))", "warming up"),
        (
            "fit(rng.zipf(2, (3, 300)) - 1, model='+py').predict(10**5, draws=5000)",
            "predicting",
        ),
        ("replay(rng.zipf(1.5, (8, 9000)), steps=50_000)", "replaying"),
        ("PitmanYor(5, 0.7).interval_new([5, 2, 1], 10**7)", "simulating"),
    ],
)
def test_long_work_stops_on_ctrl_c(call, bar):
    assert_stops_on_ctrl_c(f"from statnb import species\nspecies.{call}", bar=bar)
