"""Lesson 2: every number, and every claim about a figure, in its prose and model answers."""

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import scale

from autograder.student import datasets


@pytest.fixture(scope="module")
def lesson(run_lesson):
    return run_lesson("02_metrics")


@pytest.fixture(scope="module")
def end(lesson):
    return lesson.after["library"]


@pytest.fixture(scope="module")
def fit(end):
    return end.lesson_predictions()


def drawn(axes, label):
    (line,) = (line for line in axes.lines if line.get_label().startswith(label))
    return line.get_xydata()


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("errors", "RMSE 0.189 cm\nMAE  0.143 cm"),
        ("units", "cm: MSE 0.036, RMSE 0.189, R2 0.938\nmm: MSE 3.587, RMSE 1.894, R2 0.938"),
        ("flattery", "146 columns of junk: R2 = 1.000"),
        ("splits", "Table order: test R2 -0.161, test RMSE 0.107 cm"),
        ("splits", "Shuffled: test R2 0.933, test RMSE 0.222 cm"),
        ("leak", "junk alone: 0.41"),
        ("whole", "[-0.23421039  0.10902326  1.2163275 ]"),
        ("whole", "training: MSE 0.062, R2 0.938\ntest: MSE 0.092, R2 0.933"),
        ("library", "test R2   0.933\ntest RMSE 0.222 cm"),
    ],
)
def test_printed_numbers(lesson, cell, text):
    assert text in lesson.printed[cell]


def test_squared_error_of_the_first_fit(lesson, fit):
    assert f"{np.sum(np.subtract(*fit) ** 2):.2f}" == "5.38"
    assert "5.38" in lesson.text["mse_text"]


def test_metrics_by_hand(end):
    pair = np.array([2, 8, 14]), np.array([1, 9, 9])
    scores = [metric(*pair) for metric in (end.mse, end.rmse, end.mae, end.r2)]
    assert scores == approx([9, 3, 7 / 3, 1 - 27 / 72])


def test_norms_by_hand_and_as_metrics(end, fit):
    assert [end.lk_norm(np.array([3, 0, -4]), k) for k in (0, 1, 2, np.inf)] == [2, 7, 5, 4]
    assert end.lk_norm(np.array([3, 0, -4]), 100) == approx(4)
    residuals = np.subtract(*fit)
    assert end.lk_norm(residuals, 2) / np.sqrt(150) == approx(end.rmse(*fit))
    assert end.lk_norm(residuals, 1) / 150 == approx(end.mae(*fit))


def test_split_and_scaling_by_hand(end):
    parts = end.holdout_split(np.array([[10], [20], [30]]), np.array([4, 5, 6]), [1, 2, 0], 1)
    assert [part.ravel().tolist() for part in parts] == [[30, 10], [20], [6, 4], [5]]
    train, test = end.standardise(np.array([[1, 10], [1, 40], [4, 40]]), np.array([[6, 30]]))
    assert train.T.round(2).tolist() == [[-0.71, -0.71, 1.41], [-1.41, 0.71, 0.71]]
    assert test.round(2).tolist() == [[2.83, 0]]


def test_outlier_moves_rmse_more_than_mae(lesson):
    assert lesson.sliders["outlier"] == 1
    axes = lesson.figures["outlier"][0].axes[1]
    rmse, mae = drawn(axes, "RMSE")[:, 1], drawn(axes, "MAE")[:, 1]
    assert np.all(rmse >= mae)
    assert rmse[-1] - rmse[40] > 3 * (mae[-1] - mae[40])


def test_the_buses(end):
    truth, a, b = np.zeros(10), np.full(10, 2), np.array([0] * 9 + [10])
    assert (end.rmse(truth, a), end.mae(truth, a)) == (2, 2)
    assert (end.rmse(truth, b), end.mae(truth, b)) == approx((3.16, 1), abs=0.005)


def test_shifted_predictions_keep_their_correlation_and_lose_their_r2(lesson):
    panels = lesson.figures["gallery"][0].axes
    assert [axes.get_title().split("= ")[1] for axes in panels] == ["0.000$", "0.938$", "-0.795$"]
    for axes in panels[1:]:
        assert np.corrcoef(drawn(axes, "flowers").T)[0, 1] ** 2 == approx(0.938, abs=5e-4)


def test_unit_balls_meet_the_axis_at_one_and_the_diagonal_where_stated(lesson):
    diamond, circle, _, square = lesson.figures["balls"][0].axes
    for axes, entry in (diamond, 0.5), (circle, 0.71), (square, 1):
        edge = axes.lines[0].get_xydata()
        assert edge[0] == approx([1, 0])
        assert edge[45] == approx([entry, entry], abs=0.005)


@pytest.mark.parametrize(("last", "mean"), [(9, 4), (90, 31)])
def test_squares_choose_the_mean_and_distances_the_median(end, last, mean):
    y = np.array([1, 2, last])
    constants = np.arange(0, 100, 0.5)
    assert min(constants, key=lambda c: end.mse(y, np.full(3, c))) == mean
    assert min(constants, key=lambda c: end.mae(y, np.full(3, c))) == 2


def test_outlier_drags_only_the_least_squares_line(lesson):
    load, extension = datasets.spring()
    assert lesson.sliders["costs"] == 1
    axes = lesson.figures["costs"][0].axes[0]
    assert drawn(axes, "moved")[0, 1] == approx(extension[7] + 4)
    assert np.polyfit(load, extension, 1)[0] == approx(2.99, abs=0.005)
    assert np.polyfit(*drawn(axes, "least squares").T, 1)[0] == approx(4.21, abs=0.005)
    assert np.polyfit(*drawn(axes, "least absolute").T, 1)[0] == approx(3, abs=0.1)


def test_table_order_holds_out_one_small_species(lesson):
    table, shuffled = (drawn(axes, "test") for axes in lesson.figures["splits"][0].axes)
    species = load_iris().target
    assert set(species[table[:, 0].astype(int)]) == {0}
    assert set(species[shuffled[:, 0].astype(int)]) == {0, 1, 2}
    assert table[:, 1].max() <= 0.5


def test_junk_raises_the_training_score_and_ruins_the_test_score(lesson):
    axes = lesson.figures["junk"][0].axes[0]
    counts, test = drawn(axes, "test").T
    assert np.all(np.diff(drawn(axes, "training")[:, 1]) > 0)
    assert test[counts <= 50].min() > 0.9
    assert counts[-1] == 110
    assert test[-1] < 0


def test_a_batch_scaled_by_itself_loses_its_size(lesson):
    measured, alone = lesson.figures["own_scale"][0].axes
    assert len(drawn(measured, "new batch")) == 10
    assert drawn(alone, "new batch").mean(axis=0) == approx([0, 0])
    assert drawn(alone, "new batch")[:, 0].min() < -1.4


def test_training_statistics_change_only_the_axes(lesson):
    before, after = (
        np.vstack([drawn(axes, "training"), drawn(axes, "new batch")])
        for axes in lesson.figures["train_scale"][0].axes
    )
    assert scale(after) == approx(scale(before))
    assert after[-10:, 0].min() > 0.7


def test_pooled_scaling_leaves_least_squares_predictions_alone(end):
    def predicted(table):
        train, test, y_train, _ = end.holdout_split(table, end.y, end.lesson_order(), 30)
        return LinearRegression().fit(train, y_train).predict(test)

    assert predicted(scale(end.features)) == approx(predicted(end.features))


def test_selecting_on_the_training_rows_stops_the_leak(end):
    train, test, y_train, y_test = end.holdout_split(
        end.lesson_junk(), end.y, end.lesson_order(), 30
    )
    selector = SelectKBest(f_regression, k=30).fit(train, y_train)
    model = LinearRegression().fit(selector.transform(train), y_train)
    assert model.score(selector.transform(test), y_test) == approx(-0.34, abs=0.005)


def test_weight_and_correlation_disagree_for_sepal_length(lesson, end):
    heights = [bar.get_height() for bar in lesson.figures["whole"][0].axes[0].patches]
    assert heights == approx([-0.23, 0.11, 1.22, 0.82, -0.37, 0.96], abs=0.005)
    table = load_iris().data
    train, test = end.standardise(*end.holdout_split(table, end.y, end.lesson_order(), 30)[:2])
    assert np.corrcoef(train.T)[0, 2] == approx(0.88, abs=0.005)
    assert LinearRegression().fit(train[:, :3], train[:, 3]).intercept_ == approx(0)
    assert test[:, 3].var() > 1.3 * train[:, 3].var()
