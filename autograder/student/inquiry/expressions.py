"""Small changes to one expression, the likeliest first."""

import ast
import builtins
import copy
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .patterns import Rule, rules
from .source import Change, Site, Source, placed

# A change's kind, subject, new node, and a label: changes with one label are also tried together.
Edit = tuple[str, str, Any, object]
Editor = Callable[[Site], Iterable[Edit]]

# Powers are of floats, so that no change can ask for a vast array or a vast integer.
_SLIPS = rules(
    wrong_operator="""
        A + B -> A - B
        A - B -> A + B
        A * B -> A @ B | A / B | _np.float_power(A, B)
        A / B -> A * B | A // B | _np.linalg.solve(B, A)
        A // B -> A / B
        A @ B -> A * B
        A ^ B -> _np.float_power(A, B)
        A ** B -> A * B
        A < B -> A <= B | A > B
        A <= B -> A < B | A >= B
        A > B -> A >= B | A < B | A != B
        A >= B -> A > B | A <= B
        A == B -> A != B
        A != B -> A == B
        A and B -> A or B | A & B
        A or B -> A and B | _np.logical_or(A, B)
        A & B -> _np.logical_or(A, B)
        not A -> A""",
    wrong_sign="""
        -A -> A
        A - B -> B - A""",
    operands_swapped="""
        A @ B -> B @ A
        A / B -> B / A
        A ** B -> _np.float_power(B, A)
        A.dot(B) -> _np.dot(B, A)
        A[B, C] -> A[C, B]
        A[B][C] -> A[C][B]
        A if B else C -> C if B else A""",
    wrong_index="""
        A[B] -> A[:, B]
        A[:, B] -> A[B]
        A[B, :] -> A[:, B]
        A[B:] -> A[:B] | A[:-B] | A
        A[:B] -> A[B:] | A
        A[:, B:] -> A
        A[::-1] -> A
        len(A) -> A.shape[1]
        A.size -> len(A)
        A.shape -> len(A) | A.shape[1]
        A[0] -> _np.max(A)
        A[-1] -> _np.max(A)""",
    wrong_size="""
        len(A) -> _rows | _columns
        A.size -> _rows | _columns
        A.shape[B] -> _rows | _columns""",
    wrong_brackets="""
        A.shape(B) -> A.shape[B]
        A.shape() -> A.shape
        A.size() -> A.size
        A.T() -> A.T
        A.transpose -> A.transpose()
        A.copy -> A.copy()
        A.sum -> A.sum()
        A.mean -> A.mean()
        A.std -> A.std()""",
    wrong_transpose="A.T -> A",
    misplaced_brackets="""
        A / B + C -> A / (B + C)
        A / B - C -> A / (B - C)
        A / B * C -> A / (B * C)
        A / (B * C) -> A / B * C
        A - B / C -> (A - B) / C
        A + B / C -> (A + B) / C
        (A - B) / C -> A - B / C
        A * B + C -> A * (B + C)
        A * B - C -> A * (B - C)
        A * (B + C) -> A * B + C
        A * (B - C) -> A * B - C
        A @ B - C -> A @ (B - C)
        A @ (B + C) -> A @ B + C
        A - B + C -> A - (B + C)
        A - B - C -> A - (B - C)
        A - (B + C) -> A - B + C
        A - B ** 2 -> (A - B) ** 2
        A ** 2 - B ** 2 -> (A - B) ** 2
        (A * B) ** C -> A * B ** C
        A ** B / C -> A ** (B / C)
        F(A) ** 2 -> F(A ** 2)
        A.sum() ** 2 -> (A ** 2).sum()
        A.mean() ** 2 -> (A ** 2).mean()
        F(A ** 2) -> F(A) ** 2
        F(A + B) -> F(A) + B
        F(A) + B -> F(A + B)
        F(A) - F(B) -> F(A - B)
        F(A) / B -> F(A / B)
        F(A / B) -> F(A) / B
        F(G(A)) -> G(F(A))""",
    call_arguments="F(A, B) -> F(A - B)",
)
_SURPLUS = rules(
    extra_term="""
        A + B -> A | B
        A - B -> A""",
    extra_factor="""
        A * B -> A | B
        A / B -> A
        A @ B -> A | B""",
    extra_step="""
        A ** B -> A
        1 / A -> A
        A[B] -> A""",
    not_an_inverse="""
        1 / A -> _np.linalg.inv(A)
        A ** -1 -> _np.linalg.inv(A)""",
    wrong_function="F.invert(A) -> _np.linalg.inv(A)\nF.inverse(A) -> _np.linalg.inv(A)",
)
_UNLIKELY = rules(wrong_operator="A + B -> A * B\nA * B -> A + B\nA - B -> A / B")
_POWERS = rules(whole_numbers="A ** B -> (1.0 * A) ** B\nF.power(A, B) -> F.power(1.0 * A, B)")
_RESULTS = rules(
    extra_results="A -> A[0] | A[1] | A[-1] | A[:2] | A[0][-1] | A[1][-1] | A[-1][0]",
    result_in_dict="A -> [*A.values()][0] | (*A.values(),)",
)
_UNFINISHED = rules(
    transposed="A -> _np.transpose(A)",
    not_combined="A -> _np.sum(A) | _np.mean(A) | _np.sum(A, axis=-1)",
)
_BY_ONE = rules(off_by_one="A + 1 -> A\nA - 1 -> A")
_STEP = rules(off_by_one="A -> A + 1 | A - 1")
_SIZES = rules(one_shape_only="A -> _rows | _columns | _columns - 1")
_SIZES_OF = rules(outer_name="A -> len(V) | len(V) - 1")
_START = rules(wrong_start="A -> _np.zeros_like(A, float) | _np.full_like(A, _np.inf, float)")
_TRANSPOSE = rules(wrong_transpose="A -> A.T")
_COPY = rules(shared_array="A -> A.copy()", whole_numbers="A -> 1.0 * A")
_OPERAND = rules(
    intercept_included="A -> A[1:]",
    wrong_broadcast="A -> _np.ravel(A) | A[:, None]",
    list_for_array="A -> _np.asarray(A)",
)
_MISSING = rules(
    missing_factor="A -> 2 * A | A / 2 | A * _rows | A / _rows",
    wrong_sign="A -> -A",
    missing_step="""
        A -> abs(A) | A ** 2 | _np.sqrt(A) | _np.sum(A) | _np.mean(A) | _np.sum(A, axis=-1)
        A -> 1 / A | _np.linalg.inv(A) | _np.maximum(A, 0)""",
)
_WITH = rules(missing_factor="A -> V * A | A / V", missing_term="A -> A + V | A - V")

_RIVALS = """sum mean; mean median; var std; zeros ones; empty zeros; zeros_like ones_like;
empty_like zeros_like; argmin argmax; min max; min argmin; max argmax; amin amax; max maximum;
min minimum; minimum maximum; hstack vstack column_stack; concatenate column_stack; stack
column_stack; r_ c_; dot multiply outer; matmul multiply; sqrt square abs; floor ceil; any all;
append extend; inv pinv; split array_split; sort argsort; cumsum sum; add subtract; sum max;
mean max; eig eigvals; eigh eigvalsh; det trace; log log2 log10; lower upper; sign abs"""
_FAMILIES = [family.split() for family in _RIVALS.split(";")]
_OPTIONS = {
    "wrong-axis": (
        "axis",
        (0, 1),
        "sum mean std var max min norm concatenate append delete insert",
    ),
    "missing-option": ("full_matrices", (False,), "svd"),
}
_SINGLE = ("float32", "float16", "single", "half", "f4")
_RANDOM = {"permutation": "arange", "rand": "zeros", "randn": "zeros", "random": "zeros"}


def habits(source: Source) -> Iterator[Change]:
    """The few changes that, if they mend the function, say exactly why."""
    for editor in (
        _precision,
        _result,
        _stray_name(source),
        _by(_BY_ONE),
        _other_name(source, idle=True),
    ):
        yield from _changes(source.sites, editor)


def slips(source: Source) -> Iterator[Change]:
    """One thing is typed for another."""
    editors = [_call, _by(_SLIPS), _rival, _by(_SURPLUS), _by(_POWERS), _by(_COPY, _is_kept)]
    editors += [
        _number,
        _by(_START, _is_start),
        _unwrapped,
        _by(_UNFINISHED, _is_result),
        _by(_TRANSPOSE, _is_matrix),
    ]
    editors += [_by(_STEP, _is_count), _by(_SIZES, _is_size), _by(_UNLIKELY)]
    for editor in editors:
        yield from _changes(source.sites, editor)


def omissions(source: Source) -> Iterator[Change]:
    """A name is the wrong one, or something is left out. The longest statement is tried first."""
    yield from _changes(source.sites, _other_name(source))
    weights: defaultdict[ast.AST, int] = defaultdict(int)
    for site in source.sites:
        weights[site.statement] += isinstance(site.node, ast.BinOp | ast.Call)
    sites = sorted(source.sites, key=lambda site: -weights[site.statement])
    for editor in (_by(_OPERAND, _is_operand), _by(_MISSING, _is_term), _with_variable(source)):
        yield from _changes(sites, editor)


def _changes(sites: list[Site], editor: Editor) -> Iterator[Change]:
    alike = defaultdict(list)
    for site in sites:
        for kind, subject, new, how in editor(site):
            yield Change(kind, subject, site.node.lineno, [(site, new)])
            alike[kind, subject, how].append((site, new))
    for (kind, subject, how), edits in alike.items():
        if how and 1 < len(edits) <= 4:  # the same slip, made again
            yield Change(kind, subject, edits[0][0].node.lineno, edits)


def _by(some: list[Rule], applies: Callable[[Site], bool] | None = None) -> Editor:
    by_type = defaultdict(list)
    for rule in some:
        by_type[type(rule.pattern)].append(rule)

    def edit(site: Site) -> Iterator[Edit]:
        fitting = some if applies and applies(site) else () if applies else by_type[type(site.node)]
        for rule in fitting:
            for new, how in zip(rule.rewrites(site.node), rule.templates):
                yield rule.kind, "", new, how

    return edit


def _is_read(site: Site) -> bool:
    is_called = site.field == "func" or (
        isinstance(site.parent, ast.Attribute) and getattr(site.node, "id", "") in ("np", "numpy")
    )
    is_stored = isinstance(getattr(site.node, "ctx", None), ast.Store | ast.Del)
    return isinstance(site.node, ast.expr) and not (is_called or is_stored)


def _called(node: ast.AST) -> str:
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", getattr(function, "id", "")))


def _is_result(site: Site) -> bool:
    return isinstance(site.parent, ast.Return)


def _is_start(site: Site) -> bool:
    """A value that is set before a loop, to a name that the loop sets too."""
    if not (site.field == "value" and isinstance(site.parent, ast.Assign)):
        return False
    body, name = site.definition.body, getattr(site.parent.targets[0], "id", None)
    later = body[body.index(site.parent) :] if site.parent in body else []
    nodes = (n for each in later if isinstance(each, ast.For | ast.While) for n in ast.walk(each))
    stored = (n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store))
    return any(getattr(getattr(n, "value", n), "id", "") == name for n in stored)


def _is_kept(site: Site) -> bool:
    is_set = isinstance(site.parent, ast.Assign) and site.field == "value"
    is_appended = _called(site.parent) == "append" and site.field == "args"
    return (is_set or is_appended) and isinstance(site.node, ast.Name | ast.Call | ast.Subscript)


def _is_matrix(site: Site) -> bool:
    is_product = isinstance(getattr(site.parent, "op", None), ast.MatMult)
    is_given = _called(site.parent) in ("dot", "matmul", "solve", "enumerate", "solve_triangular")
    is_dotted = getattr(site.parent, "attr", "") == "dot"
    return _is_read(site) and (is_product or is_given or is_dotted or site.field == "iter")


def _is_count(site: Site) -> bool:
    is_sum = isinstance(site.node, ast.Name | ast.Subscript) or _called(site.node) == "len"
    is_place = site.field in ("args", "slice", "lower", "upper", "elts", "right")
    return _is_read(site) and (is_place or _called(site.node) == "len") and is_sum


def _is_size(site: Site) -> bool:
    value = getattr(site.node, "value", None)
    return isinstance(site.node, ast.Constant) and type(value) is int and value > 1


def _is_operand(site: Site) -> bool:
    is_used = site.field in ("left", "right", "args", "iter")
    return is_used and isinstance(site.node, ast.Name)


def _is_term(site: Site) -> bool:
    is_whole = isinstance(site.parent, ast.stmt) and site.field == "value"
    is_added = isinstance(getattr(site.parent, "op", None), ast.Add | ast.Sub | ast.Div)
    is_used = is_whole or is_added or site.field in ("args", "elts", "elt")
    return is_used and _is_read(site) and not isinstance(site.node, ast.Constant | ast.Tuple)


def _altered(node: Any, **fields: Any) -> Any:
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def _precision(site: Site) -> Iterator[Edit]:
    node = site.node
    if (getattr(node, "attr", None) or getattr(node, "value", None)) in _SINGLE:
        yield "single-precision", "", placed(ast.Name("float", ast.Load()), node), True
    elif type(small := getattr(node, "value", None)) is float and 0 < small <= 1e-4:
        kind = "wrong-option" if isinstance(site.parent, ast.keyword) else "small-constant"
        yield kind, getattr(site.parent, "arg", repr(small)), _altered(node, value=0), True
    elif getattr(node, "id", "") == "int" and site.field != "func":
        yield "whole-numbers", "", _altered(node, id="float"), True
    elif isinstance(node, ast.Call) and _called(node) in _RANDOM and node.args:
        fixed = Rule("", f"A -> _np.{_RANDOM[_called(node)]}(B)").rewrites(node, B=node.args[0])
        yield "random-draw", "", fixed[0], None


def _result(site: Site) -> Iterator[Edit]:
    if not _is_result(site):
        return
    yield from _by(_RESULTS, _is_read)(site)
    if isinstance(node := site.node, ast.Tuple) and len(node.elts) <= 4:
        for parts in list(itertools.permutations(node.elts))[1:]:
            yield "reversed", "", _altered(node, elts=list(parts)), None
        for parts in itertools.combinations(node.elts, len(node.elts) - 1):
            yield "extra-results", "", _altered(node, elts=list(parts)), None


def _call(site: Site) -> Iterator[Edit]:
    if not isinstance(node := site.node, ast.Call):
        return
    name, given, named = _called(node), node.args, node.keywords
    if len(given) > 1:
        together = placed(ast.Tuple(given, ast.Load()), node)
        yield "needs-a-tuple", name, _altered(node, args=[together]), True
    for first, second in itertools.combinations(range(len(given)), 2):
        swapped = list(given)
        swapped[first], swapped[second] = given[second], given[first]
        yield "call-order", name, _altered(node, args=swapped), (first, second)
    for dropped in named:
        kept = [each for each in named if each is not dropped]
        yield "wrong-option", dropped.arg or name, _altered(node, keywords=kept), True
    for kind, (option, values, takers) in _OPTIONS.items():
        for value in values if name in takers.split() else ():
            added = placed(ast.keyword(option, ast.Constant(value)), node)
            kept = [each for each in named if each.arg != option]
            yield kind, name, _altered(node, keywords=[*kept, added]), repr(value)


def _unwrapped(site: Site) -> Iterator[Edit]:
    if isinstance(node := site.node, ast.Call):
        inner = [*node.args[:2], *([node.func.value] if hasattr(node.func, "value") else [])]
        for place, each in enumerate(inner, 1):
            if getattr(each, "id", "") != "np" and not isinstance(each, ast.Constant):
                yield "extra-call", _called(node), each, place
        if _called(node) == "range" and len(node.args) == 1:
            later = _altered(node, args=[placed(ast.Constant(1), node), *node.args])
            yield "off-by-one", "", later, None


def _rival(site: Site) -> Iterator[Edit]:
    field = "attr" if isinstance(site.node, ast.Attribute) else "id"
    if name := getattr(site.node, field, "") if field == "attr" or site.field == "func" else "":
        for rival in (each for family in _FAMILIES if name in family for each in family):
            new = _altered(site.node, **{field: rival})
            if field == "id" and not hasattr(builtins, rival):
                (new,) = Rule("", f"A -> _np.{rival}").rewrites(site.node)
            yield from [("wrong-function", name, new, rival)] * (rival != name)


def _number(site: Site) -> Iterator[Edit]:
    if isinstance(node := site.node, ast.Constant) and isinstance(old := node.value, int | float):
        others = [not old] if isinstance(old, bool) else [old - 1, old + 1, 0, 1, 2, 2 * old]
        for new in dict.fromkeys(others):
            yield from [("wrong-number", repr(old), _altered(node, value=new), repr(new))] * (
                new != old
            )


def _renamed(site: Site, names: Iterable[str], kind: str) -> Iterator[Edit]:
    # NumPy takes for ever over a list that holds itself, as after `a.append(a)` or `a[i] = a`.
    statement = site.statement
    holder = getattr(statement, "targets", [getattr(getattr(statement, "value", 0), "func", 0)])[0]
    for name in names:
        if name not in (site.node.id, getattr(getattr(holder, "value", None), "id", None)):
            yield kind, site.node.id, _altered(site.node, id=name), name


def _stray_name(source: Source) -> Editor:
    """A name that the function never sets, and that is no function or module."""

    def edit(site: Site) -> Iterator[Edit]:
        if not (isinstance(site.node, ast.Name) and _is_read(site) and source.is_outer(site)):
            return
        yield from _renamed(site, source.variables(site.definition), "outer-name")
        news = _SIZES[0].rewrites(site.node)
        for name in source.parameters:
            news += _SIZES_OF[0].rewrites(site.node, V=_altered(site.node, id=name))
        yield from (("outer-name", site.node.id, new, at) for at, new in enumerate(news, 1))

    return edit


def _other_name(source: Source, *, idle: bool = False) -> Editor:
    """Another of the function's names. One that is never read is the likeliest to be meant."""

    def edit(site: Site) -> Iterator[Edit]:
        node, names = site.node, source.variables(site.definition)
        unread = source.idle(site.definition)
        if isinstance(node, ast.Name) and _is_read(site) and node.id in names:
            yield from _renamed(site, (n for n in names if (n in unread) == idle), "wrong-name")
        elif idle and isinstance(node, ast.Name) and node.id in unread and site.field == "targets":
            yield from _renamed(site, names, "never-read")
        elif idle and isinstance(node, ast.Constant) and type(node.value) in (int, float):
            for name in (each for each in unread if each in source.parameters):
                yield "argument-unused", name, placed(ast.Name(name, ast.Load()), node), None

    return edit


def _with_variable(source: Source) -> Editor:
    def edit(site: Site) -> Iterator[Edit]:
        names = dict.fromkeys([*source.idle(site.definition), *source.parameters[::-1]])
        for name, rule in itertools.product(names if _is_term(site) else (), _WITH):
            variable = placed(ast.Name(name, ast.Load()), site.node)
            yield from ((rule.kind, "", new, None) for new in rule.rewrites(site.node, V=variable))

    return edit
