import numpy as np
import pytest
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from xcsmix.evaluation.baselines import for_stream
from xcsmix.evaluation.linear import LinearModel
from xcsmix.evaluation.order import TargetOrder
from xcsmix.evaluation.ranking import rank
from xcsmix.evaluation.scores import AmountScore, Answers, ClassScore, joined
from xcsmix.tables.batch import Batch, structured


def batches(*arrays):
    return zip(*(np.split(array, [1, 2, 150, 153]) for array in arrays), strict=True)


def test_amounts_are_scored_as_by_scikit_learn_with_a_curve_of_equal_stretches():
    random = np.random.default_rng(0)
    targets = random.normal(1e6, 2, 9000)
    predictions = random.normal(targets)
    score = AmountScore()
    for said, true in batches(predictions, targets):
        score.add(Answers(said), true)
        score.add_intervals((said - 1, said + 1), true)
    errors = abs(predictions - targets)
    assert score.curve() == pytest.approx(errors.reshape(-1, 8).mean(axis=1))
    assert score.measures() == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(targets, predictions),
            "mae": errors.mean(),
            "r2": metrics.r2_score(targets, predictions),
            "coverage": (errors <= 1).mean(),
        }
    )


@pytest.mark.parametrize("digits", [1, 12])
def test_classes_are_scored_as_by_scikit_learn(digits):
    random = np.random.default_rng(0)
    risk = (0.1 + 0.8 * random.uniform(size=2000) ** 4).round(digits)
    targets = (random.uniform(size=2000) < risk).astype(int)
    predictions, chances = (risk > 0.5).astype(int), np.where(targets, risk, 1 - risk)
    score = ClassScore()
    for said, chance, true in batches(predictions, chances, targets.astype(object)):
        score.add(Answers(said, chance), true)
    assert score.measures() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(targets, predictions),
            "balanced_accuracy": metrics.balanced_accuracy_score(targets, predictions),
            "log_loss": metrics.log_loss(targets, risk),
            "auc": metrics.roc_auc_score(targets, risk),
        },
        abs=1e-3,
    )


def batch_of(features, targets):
    return Batch(features, targets, np.arange(len(targets)), [])


@pytest.fixture
def table():
    """Give features with a date, gaps and categories, their plain matrix, and a linear target."""
    random = np.random.default_rng(0)
    time, size, is_red = 1.7e9 + np.arange(400), random.normal(size=400), random.random(400) < 0.5
    gaps = random.random(400) < 0.1
    colour = np.where(is_red, "red", "blue").astype(object)
    features = {"time": time, "size": np.where(gaps, np.nan, size), "colour": colour}
    matrix = np.c_[time, np.where(gaps, size[0], size), gaps, is_red, ~is_red]
    return structured(features, 400), matrix, random.normal(time / 100 + size + is_red, 0.5)


def test_the_linear_baseline_is_ridge_regression_or_a_discriminant(table):
    features, matrix, y = table
    model = LinearModel("regression")
    model.fit(batch_of(features, y))
    ridge = make_pipeline(StandardScaler(), Ridge()).fit(matrix, y)
    assert model.answer(batch_of(features, y)).predictions == pytest.approx(
        ridge.predict(matrix), abs=1e-5
    )
    labels = np.digitize(y, np.quantile(y, [0.2, 0.7]))
    model = LinearModel("classification")
    model.fit(batch_of(features, labels.astype(object)))
    expected = LinearDiscriminantAnalysis().fit(matrix, labels).predict_proba(matrix)
    chances = model.answer(batch_of(features, labels.astype(object))).chances
    assert chances == pytest.approx(expected[np.arange(400), labels], abs=0.02)


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_baseline_knows_only_earlier_rows_however_they_arrive(table, task):
    features, _, y = table
    y = y if task == "regression" else np.where(y > y.mean(), "high", "low").astype(object)
    changed = np.append(y[:200], y[:199:-1])
    for name, baseline in for_stream(task).items():
        whole = baseline.learn_many(batch_of(features, y), batch_of(features, y)).predictions
        baseline = for_stream(task)[name]
        parts = joined(
            [baseline.learn_many(batch_of(*b), batch_of(*b)) for b in batches(features, changed)]
        )
        assert parts.predictions[1:201].tolist() == pytest.approx(whole[1:201].tolist(), abs=1e-5)


def test_a_tie_keeps_the_majority_that_was_ahead():
    baseline = for_stream("classification")["majority class"]
    labels = batch_of(None, np.array(list("abbba"), object))
    answers = baseline.learn_many(labels, labels)
    assert answers.predictions.tolist() == [None, "a", "a", "b", "b"]
    assert answers.chances.tolist() == [0, 0, 1 / 2, 2 / 3, 1 / 4]


@pytest.mark.parametrize(
    ("targets", "verdict"),
    [
        (np.repeat(["c", "a", "b"], 60).astype(object), "grouped"),
        (np.repeat(["a", "b", "a", "b"], 300).astype(object), "grouped"),
        (np.repeat([3.0, 5.0, 4.0], 60), "grouped"),
        (-np.arange(200.0), "sorted"),
        (np.tile(np.repeat(["day", "night"], 12), 20).astype(object), ""),
        (np.array(["well"] * 199 + ["ill"], object), ""),
        (np.random.default_rng(0).normal(size=2000).cumsum(), ""),
        (np.ones(200), ""),
    ],
)
def test_the_order_of_the_targets_is_noticed(targets, verdict):
    order = TargetOrder()
    for (batch,) in batches(targets):
        order.add(batch)
    assert order.verdict() == verdict


def test_a_gap_within_the_spread_of_the_seeds_is_a_tie():
    def runs(*errors):
        scores = [AmountScore() for _ in errors]
        for score, error in zip(scores, errors, strict=True):
            score.add(Answers(np.array([error])), np.zeros(1))
        return scores

    ranking = rank({"far": runs(7, 8, 9), "near": runs(2, 3, 4), "best": runs(1, 2, 3)})
    found = [(name, s.measures["rmse"], s.spread, s.leads) for name, s in ranking.items()]
    assert found == [("best", 2, 1, True), ("near", 3, 1, True), ("far", 8, 1, False)]
