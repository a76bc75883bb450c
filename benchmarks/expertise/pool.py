"""Twenty-one scikit-learn classifiers, of the kinds that Kilic and Alpaydin used."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


def make_pool(n_rows: int) -> dict[str, BaseEstimator]:
    """Return the unfitted pool for a training set of `n_rows` standardised rows."""
    # Folds given as a list, because calibration refuses a splitter when a class has under 3 rows.
    folds = list(KFold(3, shuffle=True, random_state=0).split(np.arange(n_rows)))
    machines = {
        "svm_linear": SVC(kernel="linear", C=0.1),
        "svm_quadratic": SVC(kernel="poly", degree=2, coef0=1),
        "svm_cubic": SVC(kernel="poly", degree=3, coef0=1),
        "svm_quartic": SVC(kernel="poly", degree=4, coef0=1),
        "svm_radial": SVC(C=3),
    }
    return {
        "tree": _tree(min_samples_leaf=2),
        "tree_shallow": _tree(max_depth=4),
        "tree_oblique": make_pipeline(_discriminant(), _tree(min_samples_leaf=5)),
        "gaussian": GaussianNB(var_smoothing=0.01),
        "discriminant": _discriminant(),
        "logistic": LogisticRegression(max_iter=200),
        **{f"{k}nn": KNeighborsClassifier(k) for k in (1, 3, 5, 7)},
        **{f"mlp{units}": _perceptron(units) for units in (2, 4, 8, 16, 24, 32)},
        **{name: CalibratedClassifierCV(svm, cv=folds) for name, svm in machines.items()},
    }


def _tree(**limits: int) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="entropy", random_state=0, **limits)


def _discriminant() -> LinearDiscriminantAnalysis:
    # One-hot columns make the covariance singular, and the default solver fails on mushroom.
    return LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.01)


def _perceptron(units: int) -> MLPClassifier:
    return MLPClassifier(
        (units,), activation="tanh", solver="lbfgs", alpha=0.3, max_iter=100, random_state=units
    )
