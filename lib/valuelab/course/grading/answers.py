"""Finding an answer in a notebook by the names that it defines, with the code that it needs."""

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass, field

import valuelab
from valuelab import lessons
from valuelab.course.files import read_notebook
from valuelab.course.grading.statements import DEFINITION, Statement, statements
from valuelab.exercises.exercise import Exercise

HARMLESS = {"check", "course_seed", "figure", "hint", "plot", "plots", "show"}


@dataclass
class Answer:
    """What a notebook holds for one exercise."""

    code: list[Statement] = field(default_factory=list)  # to be run, in this order
    missing: list[str] = field(default_factory=list)  # names that nothing defines
    broken: Statement | None = None  # a definition that it needs has a syntax error
    untouched: bool = False
    library: list[str] = field(default_factory=list)  # what it takes from valuelab
    notes: list[str] = field(default_factory=list)


@functools.cache
def handed_out(lesson: int) -> set[str]:
    """The form of each statement in a lesson as students get it: stubs and experiments."""
    cells = read_notebook(lessons.NOTEBOOKS / f"{lessons.source(lesson).stem}.ipynb").cells
    return {statement.form for statement in statements(cells) if not statement.error}


def find_answer(notebook: list[Statement], exercise: Exercise) -> Answer:
    """Take the last real definition of each name, and whatever those read, however indirectly."""
    given, answer = handed_out(exercise.lesson), Answer()
    place = {statement: index for index, statement in enumerate(notebook)}
    writers: dict[str, list[Statement]] = {}
    for statement in notebook:
        for name in statement.binds | statement.alters:
            writers.setdefault(name, []).append(statement)

    chosen: dict[Statement, None] = {}
    for name in exercise.answers:
        rivals = writers.get(name, [])
        if any(isinstance(s.tree, DEFINITION) and not _is_stub(s, given) for s in rivals):
            rivals = [s for s in rivals if not _is_variable(s, name)]
        history = _history(name, rivals, given)
        chosen |= dict.fromkeys(history)
        if history:
            answer.notes.append(_say_which(name, history[0], rivals))
            answer.untouched |= _is_stub(history[-1], given)
        else:
            answer.missing.append(name)
    if answer.missing or answer.untouched:
        return answer

    # A helper means what it meant when the answer was checked, if it was defined by then.
    last = max(chosen, key=place.__getitem__)
    check = next((s for s in notebook[place[last] :] if _checked(s)), last)
    horizon = check.cell if _checked(check) == exercise.id else last.cell
    aliases = _library_aliases(notebook)
    waiting, seen = [name for s in chosen for name in s.reads], set(exercise.answers)
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        everywhere = _history(name, writers.get(name, []), given)
        history = _history(name, [s for s in writers.get(name, []) if s.cell <= horizon], given)
        if not history or history[0].error or _is_stub(history[0], given):
            history = everywhere
        for statement in history:
            used = set(_library_uses(statement, aliases))
            if used and statement.form in given and "valuelab.yours" not in used:
                answer.notes.append(f"`{name}` comes from an experiment, which is not run.")
            else:
                chosen[statement] = None
                waiting += statement.reads
    stars = [s for s in notebook if isinstance(s.tree, ast.ImportFrom) and not s.binds]
    answer.code = sorted({*chosen, *stars}, key=place.__getitem__)
    answer.broken = next((s for s in answer.code if s.error), None)
    answer.library = sorted({use for s in chosen for use in _library_uses(s, aliases)})
    answer.notes.sort()
    return answer


def _history(name: str, writers: list[Statement], given: set[str]) -> list[Statement]:
    """The statement that gives a name its value, and those that go on to change it."""
    fresh = [s for s in writers if name in s.binds and _starts_anew(s, name)]
    if not fresh:
        return [s for s in writers if name in s.binds]
    real = [s for s in fresh if not _is_stub(s, given)]
    start = ([s for s in real if not s.error] or real or fresh)[-1]
    if isinstance(start.tree, ast.Import | ast.ImportFrom):  # `plt.plot(…)` is no part of `plt`
        parts = [s for s in fresh if isinstance(s.tree, ast.Import) and f"{name}." in s.source]
        return [start, *parts]
    later = writers[writers.index(start) + 1 :]
    rejected = set(fresh)
    return [start, *(s for s in later if s not in rejected and s.form not in given)]


def _starts_anew(statement: Statement, name: str) -> bool:
    builds_on_it = isinstance(statement.tree, ast.Assign | ast.AugAssign | ast.For | ast.While)
    return not (builds_on_it and name in statement.reads | statement.alters)


def _is_stub(statement: Statement, given: set[str]) -> bool:
    tree = statement.tree
    if not isinstance(tree, DEFINITION):
        return False
    if statement.form in given:
        return "NotImplementedError" in statement.reads
    return (
        all(
            isinstance(line, ast.Pass | ast.Raise)
            or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
            for line in tree.body
        )
        and isinstance(tree, ast.FunctionDef)
        and statement.reads <= {"NotImplementedError"}
    )


def _checked(statement: Statement) -> str:
    """The exercise that a statement such as `vl.check("6.3", …)` checks."""
    match statement.tree:
        case ast.Expr(ast.Call(ast.Attribute(attr="check"), [ast.Constant(str(id)), *_])):
            return id
    return ""


def _is_variable(statement: Statement, name: str) -> bool:
    """Whether a statement looks as if it reuses an answer's name for data: `offer = 3`."""
    match statement.tree:
        case ast.Assign(value=ast.Name() | ast.Lambda()):
            return False
    return isinstance(statement.tree, ast.Assign | ast.For) and name not in statement.reads


def _say_which(name: str, used: Statement, rivals: list[Statement]) -> str:
    others = [str(s.cell) for s in rivals if s is not used and name in s.binds]
    note = f"`{name}` was taken from cell {used.cell}."
    if others:
        note += (
            f" It is also defined in cell {', '.join(others[:10])}: the last definition counts, "
            "unless it is a stub or has a syntax error."
        )
    return note


def _library_aliases(notebook: list[Statement]) -> dict[str, str]:
    """The names under which a notebook imports valuelab, or parts of it."""
    aliases = {"vl": "valuelab", "valuelab": "valuelab"}
    for node in (node for s in notebook if "valuelab" in s.source for node in ast.walk(s.tree)):
        for name, path in _imported(node):
            every = {public: f"valuelab.{public}" for public in dir(valuelab)}
            aliases |= every if name == "*" else {name: path}
    return aliases


def _imported(node: ast.AST) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if (prefix + alias.name).split(".")[0] == "valuelab":
                yield alias.asname or alias.name, prefix + alias.name


def _library_uses(statement: Statement, aliases: dict[str, str]) -> Iterator[str]:
    """What a statement takes from the library, other than drawing and checking."""
    nodes = list(ast.walk(statement.tree))
    names = statement.reads | {name.split(".")[0] for n in nodes for name, _ in _imported(n)}
    attributes = {n.value: f".{n.attr}" for n in nodes if isinstance(n, ast.Attribute)}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in names and node.id in aliases:
            path = aliases[node.id] + attributes.get(node, "")
            if not HARMLESS.intersection(path.split(".")[1:2]):
                yield path
        elif isinstance(node, ast.Constant) and str(node.value).split(".")[0] == "valuelab":
            yield "valuelab"  # as in `import_module("valuelab")`
