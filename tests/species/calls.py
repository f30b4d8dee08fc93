"""The public calls of `species`, for the shared checks and the survey."""

from functools import partial

import numpy as np

from statnb import species
from statnb.species.priors import MODELS
from tests.changes import shuffled
from tests.registry import Call
from tests.species import workloads as big

TABLE = np.array(
    [[9, 4, 2, 1, 1, 0, 0, 1], [3, 0, 1, 0, 0, 6, 1, 2], [1, 0, 0, 5, 0, 2, 0, 0]]
)
SMALL, ROW = np.array([[3, 1, 0, 0], [2, 0, 2, 1]]), TABLE[0]
ANY_ORDER = [shuffled("counts")]
BY_GROUP = [shuffled("counts", follows=True), shuffled("counts", axis=1)]
DP = species.Dirichlet(2.0)


def numbers(**values):
    return {name: np.atleast_1d(value) for name, value in values.items()}


def single(values):
    return {name: np.squeeze(value) for name, value in values.items()}


def posterior(model):
    def answer(post):
        future = post.predict(5, draws=20, rng=0)
        return (
            post.discovery,
            *post.interval(),
            post.parameters()["median"],
            future.summary(),
        )

    # A short run is enough to compare seeded answers, and is expected not to converge.
    call = partial(species.fit, model=model, chains=2, max_sweeps=48)
    return Call("fit", call, {"counts": TABLE}, answer, label=f"fit {model}")


def process(family, **parameters):
    def call(counts, m, **values):
        model = family(**single(values))
        return (
            model.log_eppf(counts),
            model.discovery(counts),
            model.expected_new(counts, m),
            model.variance_new(counts, m),
            model.pmf_new(counts, 5),
            model.interval_new(counts, 5),
            model.ties().correlation,
            model.sample(20, rng=0),
        )

    data = {"counts": ROW} | numbers(m=30, **parameters)
    return Call(family.__name__, call, data, changes=ANY_ORDER)


def family_of_groups(family, *others):
    def call(counts, concentration):
        model = family(species.PitmanYor(np.squeeze(concentration), 0.3), *others)
        return (
            model.log_peppf(counts),
            model.next_draw(counts),
            model.moment([1, 1], 0.3),
            model.sample([5, 4], rng=0),
        )

    counts = SMALL * [0, 1, 1, 1] if family is species.Independent else SMALL
    return Call(family.__name__, call, {"counts": counts} | numbers(concentration=1.5))


def prior_only(family, **parameters):
    def call(n, **values):
        model = family(**single(values))
        return model.ties().summary(), model.sample(n, rng=0)

    return Call(family.__name__, call, numbers(n=[6, 9], **parameters))


def baseline(function):
    data = {"counts": ROW} | numbers(m=[0, 5, 18])
    return Call(function.__name__, function, data, changes=ANY_ORDER)


def bandit(counts):
    live = species.Bandit(counts, policy="hdp", sweeps=5, rng=0)
    return live.update(0, "moth"), live.suggest(), live.discovery


def from_frequencies(times, kinds):
    data = species.Frequencies(times, kinds)
    return data.individuals, species.good_turing(data), species.chao(data)


def replayed(streams, population):
    population = np.asanyarray(population)
    run = species.replay(
        streams, policy="good_turing", initial=2, steps=8, population=population, rng=0
    )
    return run.rewards, run.estimates, run.truth


RECORDS = numbers(
    groups=[0, 0, 1, 2, 1], species=[5, 7, 5, 9, 5], counts=[1, 2, 3, 1, 1]
)
quick = partial(species.fit, model="hdp", rng=0)


def profile(found):
    return found.estimate, found.se, found.interval().low


def by_unit(table):
    plots = species.Incidence(table)
    return (
        species.diversity(plots, size=5).estimate,
        species.chao(plots),
        species.fit(plots).discovery,
    )


CALLS = [
    Call(
        "diversity",
        partial(species.diversity, coverage=0.8),
        {"counts": TABLE},
        profile,
        BY_GROUP,
    ).timed(big.sites, 200, 10**7, big.UNIT, call=species.diversity),
    Call(
        "Incidence",
        by_unit,
        {"table": TABLE},
        changes=[shuffled("table"), shuffled("table", axis=1)],
    ).timed(big.plots, 20, 10_000, "plots", "then diversity and fit", call=big.by_unit),
    Call(
        "fit", species.fit, {"counts": ROW}, changes=ANY_ORDER, label="one group"
    ).timed(
        big.words, 200, 10**7, big.UNIT, "one group, then predict", call=big.forecast
    ),
    Call(
        "fit",
        lambda counts: species.fit(counts).predict(20, draws=50, rng=0),
        {"counts": ROW},
        label="forecast",
    ),
    *(posterior(model) for model in MODELS if model not in ("hdp", "+py")),
    posterior("hdp").timed(
        big.sites, 200, 10**6, big.UNIT, "hdp", call=partial(species.fit, model="hdp")
    ),
    posterior("+py").timed(
        big.sites, 200, 10**6, big.UNIT, "+py", call=partial(species.fit, model="+py")
    ),
    Call(
        "fit_pitman_yor",
        species.fit_pitman_yor,
        {"counts": ROW},
        lambda fit: (
            fit.summary().estimate,
            fit.se["concentration"],
            fit.expected_new(9),
        ),
        ANY_ORDER,
    ).timed(big.words, 200, 10**7, big.UNIT),
    process(species.Dirichlet, concentration=2.0).timed(
        big.words,
        200,
        10**7,
        big.UNIT,
        call=big.one_group,
        names="Dirichlet PitmanYor DirichletMultinomial Gnedin",
    ),
    process(species.PitmanYor, concentration=2.0, discount=0.5),
    process(species.DirichletMultinomial, classes=12, weight=0.5),
    process(species.Gnedin, gamma=0.5),
    family_of_groups(species.Independent).timed(
        lambda n: {"n": n},
        200,
        200_000,
        big.UNIT,
        call=big.many_groups,
        names=big.FAMILIES,
    ),
    family_of_groups(species.Hierarchical, DP),
    family_of_groups(species.Nested, DP),
    family_of_groups(species.Additive, DP, 0.4),
    prior_only(species.HiddenHierarchical, outer=1.5, group=2.0, root=3.0),
    prior_only(species.CommonAtoms, outer=1.5, group=2.0),
    prior_only(species.GMDirichlet, concentration=2.0, own_share=0.5),
    prior_only(species.GMStable, discount=0.5, own_share=0.5),
    *map(baseline, [species.rarefaction, species.chao, species.good_toulmin]),
    Call("good_turing", species.good_turing, {"counts": TABLE}, changes=BY_GROUP).timed(
        big.words,
        200,
        10**7,
        big.UNIT,
        call=big.baselines,
        names="good_turing rarefaction chao good_toulmin Frequencies",
    ),
    Call(
        "observed_ties", species.observed_ties, {"counts": TABLE}, changes=BY_GROUP[1:]
    ).timed(big.sites, 200, 10**7, big.UNIT),
    Call(
        "count_table", species.count_table, RECORDS, changes=[shuffled(*RECORDS)]
    ).timed(big.records, 200, 2_000_000, "records"),
    Call(
        "Frequencies",
        from_frequencies,
        numbers(times=[1, 2, 7], kinds=[10, 3, 1]),
        changes=[shuffled("times", "kinds")],
    ),
    Call("Bandit", bandit, {"counts": TABLE}),
    Call(
        "replay",
        replayed,
        {"streams": TABLE, "population": np.ones((3, 10))},
        are_labels=["streams"],
        indirect={"population": "a table's columns would have to name the species"},
    ).timed(big.streams, 20, 500, "steps", call=big.replay, names="replay Bandit"),
    Call("fit", quick, {"counts": TABLE[:2]}, label="a full run").timed(
        big.sites, 200, 50_000, big.UNIT, call=species.fit
    ),
    Call(
        "fit",
        lambda counts: quick(counts).predict(20, draws=50, rng=0),
        {"counts": TABLE[:2]},
        label="predict",
    ).timed(
        lambda m: {"m": m},
        200,
        100_000,
        "further draws",
        "then predict",
        call=big.predict,
    ),
    Call(
        "replay",
        partial(species.replay, policy="good_turing", initial=2, steps=6, rng=0),
        {"streams": TABLE[:2]},
        lambda run: run.rewards,
        label="replay with no truth",
        are_labels=["streams"],
    ),
]
