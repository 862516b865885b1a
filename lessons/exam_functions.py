"""The exam's four functions. Each family crosses two rules, so its variants need different code.

No rule is what a likely slip would make of another, since another variant's answer earns nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import lstsq, solve

from autograder.exercises import Array, Draw, Lesson

Rule = Callable[..., Any]

SMALL_X = np.array([[1.0, 0, 2, 1], [1, 1, -1, 0], [1, 3, 0, 2], [1, -2, 1, 1], [1, 2, 2, -3]])
SMALL_Y = np.array([1.0, -2, 4, 0.5, 3])
SMALL_W = np.array([0.5, -1, 2, 0.25])
WEIGHTS = "an array of shape (D,), the weights that minimise your objective"
CANCELS = "Both terms of the gradient carry a 2, which cancels."
HALVED = f"λ acts half as strongly as it should. {CANCELS}"
DOUBLED = f"λ acts twice as strongly as it should. {CANCELS}"


def minimise(X: Array, y: Array, costs: Any, prices: Any, targets: Any = 0) -> Any:
    """Return the w that minimises Σ costs (y − Xw)² + Σ prices (w − targets)²."""
    return solve((X.T * costs) @ X + np.diag(prices), X.T @ (costs * y) + prices * targets)


def minimise_by_rows(X: Array, y: Array, costs: Any, prices: Any, targets: Any = 0) -> Any:
    """Return the same by another route: least squares, with an invented row for each weight."""
    roots = np.sqrt(np.r_[costs * np.ones(len(y)), prices])
    rows, values = np.vstack([X, np.eye(len(prices))]), np.r_[y, targets * np.ones(len(prices))]
    return lstsq(roots[:, None] * rows, roots * values, rcond=None)[0]


ROW_COSTS: dict[str, Rule] = {
    "n + 1": lambda X, y: np.arange(len(y)) + 1,
    "N - n": lambda X, y: len(y) - np.arange(len(y)),
    r"1 + \lvert y_n \rvert": lambda X, y: 1 + np.abs(y),
    r"1 + X_{n,1}^2": lambda X, y: 1 + X[:, 1] ** 2,
}
CHARGED: dict[str, Rule] = {
    "every $j$ except $0$ and $1$": lambda j: j > 1,
    "every $j$ except $0$ and $D - 1$": lambda j: (j > 0) & (j < j[-1]),
    "every odd $j$": lambda j: j % 2 == 1,
    "every even $j$ except $0$": lambda j: (j > 0) & (j % 2 == 0),
}


def declare_weighted_fit(lesson: Lesson, cost: str, charged: str) -> str:
    costs = ROW_COSTS[cost]

    def mask(X: Array) -> Any:
        return CHARGED[charged](np.arange(X.shape[1]))

    def weighted_fit(X: Array, y: Array, lam: float) -> Any:
        return minimise(X, y, costs(X, y), lam * mask(X))

    def left_side(X: Array, y: Array, lam: float) -> Any:
        return X.T @ np.diag(costs(X, y)) @ X + lam * np.diag(mask(X))

    ex = lesson.exercise(
        weighted_fit,
        returns=WEIGHTS,
        example=(SMALL_X, SMALL_Y, 2.0),
        cases={
            "several features": lambda d: (*d.data(d.size(9), d.size(4)), d.number(11, 40)),
            "integers": lambda d: (*d.data(d.size(7), 5, integers=True), d.size(20) + 0.5),
            "no penalty": lambda d: (*d.data(d.size(6), 3), 0),
        },
    )
    ex.mistake(
        "row-costs-squared",
        0.5,
        "Each row counts by the square of its cost. Multiplying a row and its target by a number "
        "multiplies its squared residual by the square of that number.",
        lambda X, y, lam: minimise(X, y, costs(X, y) ** 2, lam * mask(X)),
    )
    ex.mistake(
        "right-side-unweighted",
        0.25,
        "The costs are in the matrix but not on the right-hand side. The gradient of the first "
        "term is −2XᵀC(y − Xw), where C has the costs on its diagonal, so C multiplies y too.",
        lambda X, y, lam: solve(left_side(X, y, lam), X.T @ y),
    )
    ex.mistake(
        "row-costs-missing",
        0.25,
        "The right weights are penalised, but every row counts equally. The costs belong between "
        "Xᵀ and X, and between Xᵀ and y.",
        lambda X, y, lam: minimise(X, y, 1, lam * mask(X)),
    )
    ex.mistake(
        "usual-penalty",
        0.25,
        "The rows count as they should, but every weight after the intercept is penalised, as in "
        "lesson 4. The penalty matrix has a one only where your objective charges a weight.",
        lambda X, y, lam: minimise(X, y, costs(X, y), lam * (np.arange(X.shape[1]) > 0)),
    )
    ex.mistake(
        "intercept-penalised",
        0.5,
        "The intercept is penalised too. Your objective leaves out j = 0.",
        lambda X, y, lam: minimise(X, y, costs(X, y), lam * np.r_[1, mask(X)[1:]]),
    )
    ex.mistake("lambda-doubled", 0.5, DOUBLED, lambda X, y, lam: weighted_fit(X, y, 2 * lam))
    ex.mistake("lambda-halved", 0.5, HALVED, lambda X, y, lam: weighted_fit(X, y, lam / 2))
    ex.mistake(
        "plain-ridge",
        0,
        "This is lesson 4's ridge regression. Your objective has other terms, so set its own "
        "gradient to zero.",
        lambda X, y, lam: minimise(X, y, 1, lam * (np.arange(X.shape[1]) > 0)),
    )
    ex.also_right(by_rows=lambda X, y, lam: minimise_by_rows(X, y, costs(X, y), lam * mask(X)))
    return (
        r"$$L(w) = \sum_{n=0}^{N-1} c_n\,(y_n - x_n^\top w)^2 + \lambda \sum_{j \in P} w_j^2$$"
        f"\n\nRow $n$ has the cost $c_n = {cost}$. Of the indices $j = 0, \\dots, D - 1$, the set "
        f"$P$ holds {charged}."
    )


PRICES: dict[str, Rule] = {
    "j": lambda j, v: j,
    "D - j": lambda j, v: len(v) - j,
    "2^j": lambda j, v: 2**j,
    r"1 + \lvert v_j \rvert": lambda j, v: 1 + np.abs(v[j]),
}
TARGETS: dict[str, Rule] = {
    r"\tfrac12 (v_j + v_0)": lambda j, v: (v[j] + v[0]) / 2,
    r"v_j\,v_0": lambda j, v: v[j] * v[0],
    "v_j - v_0": lambda j, v: v[j] - v[0],
    r"\max(v_j, v_0)": lambda j, v: np.maximum(v[j], v[0]),
}


def anchored_case(d: Draw, rows: int, columns: int, lam: float) -> tuple[Any, ...]:
    return *d.data(rows, columns), d.signed(columns), lam


def declare_anchored_fit(lesson: Lesson, price: str, target: str) -> str:
    def prices(v: Array) -> Any:
        return np.r_[0, PRICES[price](np.arange(1, len(v)), v)]

    def targets(v: Array) -> Any:
        return np.r_[0, TARGETS[target](np.arange(1, len(v)), v)]

    def anchored_fit(X: Array, y: Array, v: Array, lam: float) -> Any:
        return minimise(X, y, 1, lam * prices(v), targets(v))

    def pulled_by(X: Array, y: Array, v: Array, lam: float, pull: Any) -> Any:
        return solve(X.T @ X + lam * np.diag(prices(v)), X.T @ y + pull)

    ex = lesson.exercise(
        anchored_fit,
        returns=WEIGHTS,
        example=(SMALL_X, SMALL_Y, SMALL_W, 2.0),
        cases={
            "several features": lambda d: anchored_case(d, d.size(9), d.size(4), d.number(3, 9)),
            "more columns than rows": lambda d: anchored_case(d, 3, d.size(5), d.number(0.3, 0.7)),
            "one feature": lambda d: anchored_case(d, d.size(6), 2, d.number(3, 9)),
        },
    )
    ex.mistake(
        "pulled-towards-zero",
        0.25,
        "The weights are pulled towards zero. The gradient of the penalty has a term without w, "
        "which moves to the right-hand side.",
        lambda X, y, v, lam: pulled_by(X, y, v, lam, 0),
    )
    ex.mistake(
        "pull-subtracted",
        0.5,
        "The weights are pulled towards −t. The term in t changes its sign when it moves to the "
        "right-hand side.",
        lambda X, y, v, lam: pulled_by(X, y, v, lam, -lam * prices(v) * targets(v)),
    )
    ex.mistake(
        "pull-without-prices",
        0.5,
        "The prices are in the matrix but not on the right-hand side. Each multiplies the whole "
        "difference between a weight and its t.",
        lambda X, y, v, lam: pulled_by(X, y, v, lam, lam * targets(v)),
    )
    ex.mistake(
        "pull-without-lambda",
        0.5,
        "λ is in the matrix but not on the right-hand side. It multiplies the whole penalty.",
        lambda X, y, v, lam: pulled_by(X, y, v, lam, prices(v) * targets(v)),
    )
    ex.mistake(
        "prices-squared",
        0.5,
        "Each price is squared. In the objective it stands outside the square.",
        lambda X, y, v, lam: minimise(X, y, 1, lam * prices(v) ** 2, targets(v)),
    )
    ex.mistake(
        "pulled-towards-v",
        0.25,
        "The weights are pulled towards v itself. Work out t from v first.",
        lambda X, y, v, lam: minimise(X, y, 1, lam * prices(v), v),
    )
    if PRICES[price](0, SMALL_W):  # or else charging the intercept changes nothing
        ex.mistake(
            "intercept-penalised",
            0.5,
            "The intercept is penalised too. The sum in your objective starts at j = 1.",
            lambda X, y, v, lam: minimise(
                X,
                y,
                1,
                lam * PRICES[price](np.arange(len(v)), v),
                TARGETS[target](np.arange(len(v)), v),
            ),
        )
    ex.mistake("lambda-doubled", 0.5, DOUBLED, lambda X, y, v, lam: anchored_fit(X, y, v, 2 * lam))
    ex.mistake("lambda-halved", 0.5, HALVED, lambda X, y, v, lam: anchored_fit(X, y, v, lam / 2))
    ex.also_right(
        by_rows=lambda X, y, v, lam: minimise_by_rows(X, y, 1, lam * prices(v), targets(v))
    )
    return (
        r"$$L(w) = \lVert y - Xw \rVert^2 + \lambda \sum_{j=1}^{D-1} a_j\,(w_j - t_j)^2$$"
        f"\n\nWeight $j$ has the price $a_j = {price}$, and is pulled towards $t_j = {target}$."
    )


# Each is a function of u², so its derivative is 2u times what is given here.
CURVES: dict[str, Rule] = {
    r"\ln(1 + u^2)": lambda u: 1 / (1 + u**2),
    r"\sqrt{1 + u^2}": lambda u: 0.5 / np.sqrt(1 + u**2),
    r"1 - \dfrac{1}{1 + u^2}": lambda u: 1 / (1 + u**2) ** 2,
    r"1 - e^{-u^2}": lambda u: np.exp(-(u**2)),
    r"(1 + u^2)^{3/2}": lambda u: 1.5 * np.sqrt(1 + u**2),
}


def gradient_case(d: Draw, rows: int, columns: int, lam: float) -> tuple[Any, ...]:
    """The residuals and weights are near 1 in size, where no curve is flat."""
    X, w = d.data(rows, columns)[0], d.signed(columns) / 2
    return X, (X @ w + d.signed(rows) / 2).round(2), w, lam


def small_gradient_case(d: Draw) -> tuple[Any, ...]:
    """The gradient is so small that rounding it shows."""
    X, y, w, lam = gradient_case(d, d.size(5), d.size(4), 0.5)
    return X, (y / 1000).round(5), w / 1000, lam


def declare_robust_gradient(lesson: Lesson, loss: str, penalty: str) -> str:
    f, g = CURVES[loss], CURVES[penalty]

    def error_part(X: Array, y: Array, w: Array) -> Any:
        return -2 * X.T @ ((y - X @ w) * f(y - X @ w))

    def penalty_part(w: Array) -> Any:
        return np.r_[0, 2 * w[1:] * g(w[1:])]

    def robust_gradient(X: Array, y: Array, w: Array, lam: float) -> Any:
        return error_part(X, y, w) + lam * penalty_part(w)

    ex = lesson.exercise(
        robust_gradient,
        returns="an array of shape (D,), the gradient of your objective at w",
        example=(SMALL_X, SMALL_Y, SMALL_W, 2.0),
        cases={
            "several features": lambda d: gradient_case(d, d.size(7), d.size(4), d.number(2, 9)),
            "a square table": lambda d: gradient_case(d, d.size(3), d.size(3), d.number(0.3, 0.7)),
            "no penalty": lambda d: gradient_case(d, d.size(5), 2, 0),
            "small weights and residuals": small_gradient_case,
        },
    )
    ex.mistake(
        "residual-sign",
        0.5,
        "The first term has the wrong sign. A residual falls as its prediction rises, so the "
        "chain rule gives a factor of −xₙ.",
        lambda X, y, w, lam: lam * penalty_part(w) - error_part(X, y, w),
    )
    ex.mistake(
        "intercept-penalised",
        0.5,
        "The intercept has a penalty term too. The second sum starts at j = 1.",
        lambda X, y, w, lam: error_part(X, y, w) + lam * 2 * w * g(w),
    )
    ex.mistake(
        "inner-derivative-missing",
        0.25,
        "Both f and g are functions of u², so the chain rule gives each derivative a factor of 2u.",
        lambda X, y, w, lam: -X.T @ f(y - X @ w) + lam * np.r_[0, g(w[1:])],
    )
    ex.mistake(
        "factor-two-missing",
        0.5,
        "This is half the gradient. The derivative of u² is 2u.",
        lambda X, y, w, lam: robust_gradient(X, y, w, lam) / 2,
    )
    ex.mistake(
        "usual-penalty",
        0.25,
        "The second term is the gradient of ridge's penalty. Differentiate your own g.",
        lambda X, y, w, lam: error_part(X, y, w) + 2 * lam * np.r_[0, w[1:]],
    )
    ex.also_right(
        by_rows=lambda X, y, w, lam: (
            sum(error_part(X[[n]], y[[n]], w) for n in range(len(y))) + lam * penalty_part(w)
        )
    )
    return (
        r"$$L(w) = \sum_{n=0}^{N-1} f(y_n - x_n^\top w) + \lambda \sum_{j=1}^{D-1} g(w_j)$$"
        f"\n\nYour two functions are $f(u) = {loss}$ and $g(u) = {penalty}$."
    )


SORT_KEYS: dict[str, Rule] = {
    "the target, $y_n$": lambda X, y: y,
    "the first feature, $X_{n,1}$": lambda X, y: X[:, 1],
    "the last feature, $X_{n,D-1}$": lambda X, y: X[:, -1],
    "the sum of each row's entries in $X$": lambda X, y: X.sum(axis=1),
}
SUMMARIES: dict[str, tuple[Rule, Rule]] = {
    "the largest of the folds' mean squared errors": (np.max, lambda r: np.mean(r**2)),
    "the median of the folds' root mean squared errors": (
        np.median,
        lambda r: np.mean(r**2) ** 0.5,
    ),
    "the mean of the folds' mean absolute errors": (np.mean, lambda r: np.mean(np.abs(r))),
    "the mean, over the folds, of the largest absolute residual in each": (
        np.mean,
        lambda r: np.max(np.abs(r)),
    ),
}


def untied_case(d: Draw, rows: int, columns: int, lam: float, k: int) -> tuple[Any, ...]:
    """No two rows tie under any variant's order."""
    while True:
        X, y = d.data(rows, columns)
        if all(np.diff(np.sort(key(X, y))).min() > 0.005 for key in SORT_KEYS.values()):
            return X, y, lam, k


def declare_dealt_validation(lesson: Lesson, order: str, summary: str) -> str:
    combine, measure = SUMMARIES[summary]

    def ranked(X: Array, y: Array) -> Any:
        return np.argsort(SORT_KEYS[order](X, y))

    def deal(rows: Any, k: int) -> list[Any]:
        return [rows[start::k] for start in range(k)]

    def score(
        X: Array, y: Array, lam: float, folds: list[Any], first: int = 0, held: int = 0
    ) -> Any:
        """`first` is the intercept's share of the penalty, and `held` a held-out row's cost."""
        prices = lam * np.r_[first, np.ones(X.shape[1] - 1)]
        costs = (np.where(np.isin(np.arange(len(y)), fold), held, 1) for fold in folds)
        residuals = (y - X @ minimise(X, y, each, prices) for each in costs)
        return combine([measure(each[fold]) for each, fold in zip(residuals, folds)])

    def dealt_validation(X: Array, y: Array, lam: float, k: int) -> Any:
        return score(X, y, lam, deal(ranked(X, y), k))

    ex = lesson.exercise(
        dealt_validation,
        returns="one number, the score that your question asks for",
        example=(np.c_[SMALL_X[:, :2], [2, -1.5, 0, 1, 3]], SMALL_Y, 2.0, 3),
        cases={
            "equal folds": lambda d: untied_case(d, 3 * d.size(3), 3, d.number(2, 6), 3),
            "unequal folds": lambda d: untied_case(d, 4 * d.size(2) + 2, 4, d.number(2, 6), 4),
        },
    )
    ex.mistake(
        "folds-consecutive",
        0.25,
        "The sorted rows are cut into blocks. Deal them out in turn, so that each fold takes "
        "every k-th.",
        lambda X, y, lam, k: score(X, y, lam, np.array_split(ranked(X, y), k)),
    )
    ex.mistake(
        "rows-not-sorted",
        0.25,
        "The rows are dealt in the order in which they come. Sort them first.",
        lambda X, y, lam, k: score(X, y, lam, deal(np.arange(len(y)), k)),
    )
    ex.mistake(
        "order-taken-for-rank",
        0.5,
        "np.argsort gives the row that stands at each place, not the place of each row.",
        lambda X, y, lam, k: score(X, y, lam, deal(np.argsort(ranked(X, y)), k)),
    )
    ex.mistake(
        "intercept-penalised",
        0.5,
        "The folds are right, but each fit penalises the intercept too.",
        lambda X, y, lam, k: score(X, y, lam, deal(ranked(X, y), k), first=1),
    )
    ex.mistake(
        "trained-on-held-out-rows",
        0.25,
        "The model is fitted to all the rows, including the fold on which it is scored.",
        lambda X, y, lam, k: score(X, y, lam, deal(ranked(X, y), k), held=1),
    )
    ex.also_right(descending=lambda X, y, lam, k: score(X, y, lam, deal(ranked(X, y)[::-1], k)))
    return f"Sort the rows by **{order}**. Return **{summary}**."
