"""The twins of lesson 4's written questions."""

from autograder.exercises import Lesson
from autograder.lessons.twins import fit_to_notebook


def declare(lesson: Lesson) -> None:
    """Add the twins, and say which questions most need prose."""
    _limits(lesson)
    _scores(lesson)
    _sorted(lesson)
    _trade(lesson)
    fit_to_notebook(lesson, written_first=["q_sorted", "q_scores", "q_trade", "q_limits"])


def _limits(lesson: Lesson) -> None:
    q = lesson.choice(
        "answer_limits",
        twin_of="q_limits",
        options="abcde",
        answer="c",
        forbidden=(),
        hints=[
            "Write out the first row, and divide it by N. It holds for every λ, zero included.",
            "In the left panel, what do the three lines have in common, and where are they "
            "heading?",
        ],
    )
    q.mistake(
        "wrong_sign",
        0,
        "The first row gives w0 + 1.5 w1 = mean(y). With w0 = 9 and w1 = -2 that mean is 6, not "
        "12, and w0 approaches it as the slope fades.",
        "a",
    )
    q.mistake(
        "exempt_means_fixed",
        0,
        "The intercept pays no penalty, but it still adapts to the slope. Every ridge line passes "
        "through the point of means, (1.5, 6), and turns about it as it flattens.",
        "b",
    )
    q.mistake(
        "intercept_penalised",
        0,
        "That would happen if the intercept were penalised. Ours is free, so once the slope has "
        "gone it settles on the best constant, the mean of y.",
        "d",
    )
    q.mistake(
        "slope_left_out",
        0,
        "The first row gives w0 + 1.5 w1 = mean(y), so the mean of y is 9 - 2 × 1.5 = 6. The line "
        "flattens to that height.",
        "e",
    )


def _scores(lesson: Lesson) -> None:
    q = lesson.choice(
        "answer_scores",
        twin_of="q_scores",
        options="abcdef",
        answer="e",
        forbidden=(),
        hints=[
            "Work out P's four scores from the definition of the ridge objective.",
            "The table has no training errors. Does Q's choice depend on them? Look at the last "
            "figure.",
        ],
    )
    q.mistake(
        "any_score_will_do",
        0,
        "Both miss λ = 1, which predicts best. P's scores include the penalty, and are 9.5, 8.5, "
        "10 and 13. Q's training error is least at the smallest λ.",
        "a",
    )
    q.mistake(
        "shortest_weights_win",
        0,
        "The penalty is λ times the squared weights, so P's scores are 9.5, 8.5, 10 and 13. It "
        "need not favour the shortest weights.",
        "b",
    )
    q.mistake(
        "training_error_has_a_valley",
        0,
        "The training error cannot fall as λ grows, since least squares already minimises it. So "
        "Q takes the smallest λ on offer, however it does on new data.",
        "c",
    )
    q.mistake(
        "penalty_is_harmless",
        0,
        "ridge_loss adds λ times the squared weights, giving 9.5, 8.5, 10 and 13. So P passes "
        "over λ = 1, which predicts best: the penalty is no part of a prediction's error.",
        "d",
    )
    q.mistake(
        "smallest_penalty_wins",
        0,
        "A smaller λ allows longer weights and may predict worse, so it need not give the least "
        "ridge_loss. P's scores are 9.5, 8.5, 10 and 13.",
        "f",
    )


def _sorted(lesson: Lesson) -> None:
    q = lesson.choice(
        "answer_sorted",
        twin_of="q_sorted",
        options="abcde",
        answer="b",
        forbidden=(),
        hints=[
            "In the first two panels, where are the held-out points, compared with the training "
            "points?",
            "Where will the new points be?",
        ],
    )
    q.mistake(
        "always_shuffle",
        0,
        "Random folds lie among the training points, which suits predictions within their range. "
        "A forecast lies beyond them all, as the last sorted fold does.",
        "a",
    )
    q.mistake(
        "lower_is_better",
        0,
        "Both curves score the same models. The random one is lower because filling gaps is "
        "easier than extrapolating, and a forecast has to extrapolate.",
        "c",
    )
    q.mistake(
        "higher_is_safer",
        0,
        "That is the right curve, but not because it is higher: for predictions among the "
        "training points it would choose far too large a λ. It suits a forecast because it "
        "extrapolates.",
        "d",
    )
    q.mistake(
        "order_is_chance",
        0,
        "The gap is not chance. A sorted fold is a whole interval with no training points in it, "
        "so the fit must extrapolate, as it must for a forecast.",
        "e",
    )


def _trade(lesson: Lesson) -> None:
    q = lesson.choice(
        "answer_trade",
        twin_of="q_trade",
        options="abcdef",
        answer="f",
        forbidden=(),
        hints=[
            "Work out the missing term. Where on the figure do the terms stand in such "
            "proportions?",
            "Which of the three terms depend on the model?",
        ],
    )
    q.mistake(
        "more_penalty",
        0,
        "The squared bias is 0.90 - 0.05 - 0.30 = 0.55, far more than the variance. A larger λ "
        "would add to it, and could save no more than 0.05.",
        "a",
    )
    q.mistake(
        "bias_is_fixed",
        0,
        "At this λ the bias and noise come to 0.85, but bias belongs to the model, and a freer "
        "one can remove it. Only the noise, 0.30, is beyond every model.",
        "b",
    )
    q.mistake(
        "more_penalty_bias_floor",
        0,
        "The squared bias is 0.55, so the model is too stiff and needs a smaller λ. Bias can be "
        "removed; it is the noise, 0.30, that cannot.",
        "c",
    )
    q.mistake(
        "bias_is_the_floor",
        0,
        "0.55 is the squared bias, which a freer model can remove. The floor is the noise in the "
        "new measurement, 0.30, which no model can predict.",
        "d",
    )
    q.mistake(
        "more_penalty_fixed_bias",
        0,
        "Most of the error is squared bias, 0.55, and a larger λ would add to it. A freer model "
        "with enough data leaves only the noise, 0.30.",
        "e",
    )
