"""The twins of lesson 3's written questions."""

from autograder.exercises import Lesson
from autograder.lessons.twins import fit_to_notebook


def declare(lesson: Lesson) -> None:
    """Add the twins, and say which questions most need prose."""
    _linear(lesson)
    _parabola(lesson)
    _curves(lesson)
    _precision(lesson)
    fit_to_notebook(lesson, written_first=["q_curves", "q_precision", "q_parabola", "q_linear"])


def _linear(lesson: Lesson) -> None:
    q = lesson.choice(
        "answer_linear",
        twin_of="q_linear",
        options="abcdef",
        answer="b",
        forbidden=(),
        hints=[
            "For each model, try to fill in X for x = 1, 2, 3. Do you have all that you need?",
        ],
    )
    q.mistake(
        "polynomials_only",
        0,
        "Powers are not special. Any fixed function of x can be a column, log x and 1/x included.",
        "a",
    )
    q.mistake(
        "any_power",
        0,
        "In model 1 the power is itself a weight, so its column cannot be filled in before "
        "fitting. Model 2 is no polynomial, but log x and 1/x are fixed columns.",
        "c",
    )
    q.mistake(
        "weight_in_exponent",
        0,
        "In model 4 the weight w2 is inside the exponential, so that column cannot be filled in "
        "before fitting. In model 2, log x and 1/x can.",
        "d",
    )
    q.mistake(
        "any_model",
        0,
        "Each column must be known before fitting. In models 1 and 4 a column depends on w2, so "
        "they are not linear in the weights.",
        "e",
    )
    q.mistake(
        "linear_in_x",
        0,
        "None of them is linear in x, but that does not matter. Models 2 and 3 are linear in the "
        "weights, which are the unknowns.",
        "f",
    )


def _parabola(lesson: Lesson) -> None:
    q = lesson.number(
        "answer_parabola",
        0.236,
        tolerance=0.002,
        twin_of="q_parabola",
        forbidden=(),
        hints=[
            "sine_sample returns x and y. Your last two functions do the rest.",
            "Compare the predictions with the new measurements, not with the sine.",
        ],
    )
    q.mistake(
        "noise_only",
        0,
        "That is the variance of the noise, which a model reaches only if it can follow the sine. "
        "More data locate the best parabola, but no parabola has both a peak and a trough.",
        0.04,
    )
    q.mistake(
        "cubic",
        0,
        "That is the MSE of degree 3, which has four weights. Degree 2 has three.",
        0.0444,
    )
    q.mistake(
        "against_the_sine",
        0,
        "That is the MSE against the sine itself. New measurements have noise too.",
        0.196,
    )
    q.mistake(
        "rmse",
        0,
        "That is the RMSE. Leave out the square root.",
        0.4858,
    )


def _curves(lesson: Lesson) -> None:
    q = lesson.choice(
        "answer_curves",
        twin_of="q_curves",
        options="abcd",
        answer="d",
        forbidden=(),
        hints=[
            "What MSE would the true curve itself have on these data? Find that line in the "
            "figure above.",
        ],
    )
    q.mistake(
        "high_means_underfit",
        0,
        "An error is high or low only against the noise. Here even the true curve would have an "
        "MSE of 0.7² = 0.49, so there is almost nothing left to gain.",
        "a",
    )
    q.mistake(
        "any_gap_is_overfit",
        0,
        "Every fit follows its training noise a little, so a small gap is normal. No model can "
        "expect a validation MSE below 0.7² = 0.49, and this one has 0.51.",
        "b",
    )
    q.mistake(
        "deviation_not_variance",
        0,
        "An MSE is in squared units, so its floor is the variance of the noise, 0.49, and not its "
        "standard deviation, 0.7.",
        "c",
    )


def _precision(lesson: Lesson) -> None:
    q = lesson.choice(
        "answer_precision",
        twin_of="q_precision",
        options="abcdef",
        answer="a",
        forbidden=(),
        hints=[
            "For each trouble, ask whether it would still be there if you worked with exact "
            "fractions.",
        ],
    )
    q.mistake(
        "spikes_not_digits",
        0,
        "It is the other way round. The spikes belong to the one exact polynomial of degree 10 "
        "through the points, while the digits in section 6 were lost to rounding.",
        "b",
    )
    q.mistake(
        "spikes_are_rounding",
        0,
        "Exactly one polynomial of degree 10 passes through the points, and the spikes are part "
        "of it. They come from fitting the noise, and more digits would only draw them better.",
        "c",
    )
    q.mistake(
        "rank_is_rounding",
        0,
        "Twelve weights face eleven equations. Adding a multiple of q changes no residual, and "
        "that holds in exact arithmetic.",
        "d",
    )
    q.mistake(
        "all_rounding",
        0,
        "Only the lost digits are due to rounding. The spikes come from fitting the noise, and "
        "the ties from having more weights than points.",
        "e",
    )
    q.mistake(
        "conditioning_is_incurable",
        0,
        "A condition number of 10^k costs up to k digits. That ruins 16 digits, but leaves most "
        "of 100, so the weights of section 6 would come out right.",
        "f",
    )
