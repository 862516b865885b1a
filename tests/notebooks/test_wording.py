"""A typo is no change to a question, and a change of meaning is never taken for a typo."""

import pytest

from autograder.notebooks.wording import find_used, is_same_wording, split_code

pytestmark = pytest.mark.fast


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Return teh largest value.", "Return the largest value."),
        ("Return the the largets valeu", "Return the largest value."),
        ("Is it neccessary, or sufficent?", "Is it necessary or sufficient?"),
        ("return the\nlargest value", "Return the **largest** value."),
        ("Use `f(a,b)` and $x+1$.", "Use `f(a, b)` and $x + 1$."),
        ("**Exercise 1 (1 point).** Add.", "**Exercise 2 (3 points).** Add."),
        ("A least-squares fit", "A least squares fit"),
    ],
)
def test_these_ask_the_same(old, new):
    assert is_same_wording(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("the minimum", "the maximum"),
        ("the min", "the max"),
        ("it increases", "it decreases"),
        ("a symmetric matrix", "a asymmetric matrix"),
        ("it is not convex", "it is now convex"),
        ("it is convex", "it is not convex"),
        ("the RMSE", "the MSE"),
        ("the L1 norm", "the L2 norm"),
        ("add 10", "add 100"),
        ("add 1.5", "add 15"),
        ("from 1", "from -1"),
        ("where x < 1", "where x <= 1"),
        ("return a - b", "return a * b"),
        ("call `value`", "call `values`"),
        ("(a) up\n(b) down", "(a) down\n(b) up"),
    ],
)
def test_these_do_not(old, new):
    assert not is_same_wording(old, new)


def test_code_is_the_same_without_its_comments_docstrings_and_messages():
    plain = split_code("def f(x):\n    pass\nassert f(1) == 2")
    assert plain == split_code('def f(x):\n    """Add."""\n\nassert f( 1 )==2, "No"  # why')
    assert plain != split_code("def f(x):\n    pass\nassert f(1) == 3")


def test_a_text_uses_what_it_names_and_what_that_names():
    statements = split_code("SEED = 1\nOTHER = 2\ndef load():\n    return SEED")
    used = [each.text for each in find_used(statements, "Call `load()`.")]
    assert used == ["SEED = 1", "def load():\n    return SEED"]
