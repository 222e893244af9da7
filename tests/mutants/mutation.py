"""Every small change that a machine can make to the product's rules, with no thought of a check."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PRODUCT = Path(__file__).parents[2] / "lambdas"
PACKAGES = ("domain", "services", "steps", "jobs")

_OPPOSITES = {
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
    ast.Eq: ast.NotEq,
    ast.Is: ast.IsNot,
    ast.In: ast.NotIn,
}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}


@dataclass(frozen=True, order=True)
class Mutant:
    """Puts `new` in the place of the source from `start` to `end`, each a line and a column."""

    file: str
    start: tuple[int, int]
    end: tuple[int, int]
    kind: str
    old: str
    new: str
    statement_lines: range | None
    """A run that executes none of these is the same as without the mutant. None at import time."""

    def __str__(self) -> str:
        old, new = (" ".join(text.split()) for text in (self.old, self.new))
        return f"{self.file}:{self.start[0]} {self.kind}: `{old}` -> `{new}`"

    def applied_to(self, source: bytes) -> bytes:
        lines = source.splitlines(keepends=True)
        start, end = (
            sum(map(len, lines[: line - 1])) + column for line, column in (self.start, self.end)
        )
        return source[:start] + self.new.encode() + source[end:]


def all_mutants() -> list[Mutant]:
    files = (path for name in PACKAGES for path in (PRODUCT / "spotlight" / name).rglob("*.py"))
    return [
        mutant
        for path in sorted(files)
        for mutant in mutants_of(str(path.relative_to(PRODUCT / "spotlight")), path.read_text())
    ]


def mutants_of(file: str, source: str) -> Iterator[Mutant]:
    def walk(node: ast.AST, lines: range | None, is_in_a_function: bool) -> Iterator[Mutant]:
        if isinstance(node, ast.stmt) and is_in_a_function:
            lines = range(node.lineno, node.end_lineno + 1)
        for kind, old, new in _changes(node, is_in_a_function):
            start, end = (old.lineno, old.col_offset), (old.end_lineno, old.end_col_offset)
            reached_by = _own_lines(old, lines)
            yield Mutant(
                file, start, end, kind, ast.get_source_segment(source, old), new, reached_by
            )
        for name, value in ast.iter_fields(node):
            is_body = name == "body" and isinstance(node, ast.FunctionDef)
            # Annotations and decorators say how a thing is typed or built, and decide nothing.
            if name not in (
                "annotation",
                "returns",
                "decorator_list",
                "keywords" * isinstance(node, ast.ClassDef),
            ):
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        yield from walk(child, lines, is_in_a_function or is_body)

    return walk(ast.parse(source), None, False)


def _own_lines(changed: ast.AST, statement: range | None) -> range | None:
    """From the statement's first line, so as to leave out the body of an `if`."""
    return statement and range(statement.start, changed.end_lineno + 1)


def _changes(node: ast.AST, is_in_a_function: bool) -> Iterator[tuple[str, ast.AST, str]]:
    match node:
        case ast.Compare(left=left, ops=operators, comparators=others):
            for index, operator in enumerate(operators):
                flipped = [
                    *operators[:index],
                    _OPPOSITES[type(operator)](),
                    *operators[index + 1 :],
                ]
                yield "flipped comparison", node, _text(ast.Compare(left, flipped, others))
        case ast.BoolOp(op=operator, values=values):
            for index in range(len(values)):
                rest = values[:index] + values[index + 1 :]
                yield "dropped condition", node, _text(ast.BoolOp(operator, rest))
        case ast.If(test=test) | ast.IfExp(test=test) if is_in_a_function:
            yield "dropped condition", test, "(True)"
        case ast.comprehension(ifs=tests):
            yield from (("dropped condition", test, "(True)") for test in tests)
        case ast.Constant(value=bool() as value):
            yield "changed constant", node, str(not value)
        case ast.Constant(value=int() | float() as value):
            yield "changed constant", node, str(2 * value or 1)
        # Not an assignment, whose loss would only raise a NameError for the first run to find.
        case (
            ast.Expr(value=ast.Call() | ast.Yield() | ast.YieldFrom())
            | ast.AugAssign()
            | ast.Raise()
            | ast.Return()
            | ast.Continue()
            | ast.Break()
        ) if is_in_a_function:
            yield "dropped statement", node, "pass"


def _text(node: ast.AST) -> str:
    return f"({ast.unparse(node)})"
