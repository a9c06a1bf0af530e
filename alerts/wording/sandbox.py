"""Users' templates: the part of Jinja2 whose cost cannot exceed its length times a value's.

Jinja's sandbox guards Python's objects, but neither time nor memory. So there are no loops, calls,
assignments or multiplications here, and no filter that can double its input.
"""

from collections.abc import Mapping
from functools import lru_cache

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from headrace.core.errors import Refused
from headrace.core.messages import Message

FILTERS = ("default", "length", "lower", "trim", "truncate", "upper")
_SYNTAX = (
    *(nodes.Output, nodes.TemplateData, nodes.If, nodes.CondExpr),
    *(nodes.Name, nodes.Const, nodes.Filter, nodes.Keyword),
    *(nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not),
    *(nodes.Concat, nodes.Add, nodes.Sub, nodes.FloorDiv, nodes.Neg),
)
_environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, optimized=False)


def render(source: str, values: Mapping[str, str | int]) -> str:
    template = _compiled(source, tuple(values))
    try:
        return template.render(values)
    except Exception as error:  # operators and filters raise whatever Python raises
        message = Message("The template cannot be filled in: %(reason)s", reason=error)
        raise Refused(message) from None


@lru_cache(maxsize=256)
def _compiled(source: str, variables: tuple[str, ...]) -> Template:
    try:
        tree = _environment.parse(source)
        _check(tree, variables)
        return _environment.from_string(tree)
    except TemplateSyntaxError as error:
        message = Message("This is not a valid template: %(reason)s", reason=error.message)
        raise Refused(message, line=error.lineno) from None
    except (RecursionError, MemoryError, SyntaxError, ValueError):  # Python's own limits
        raise Refused(Message("This template is too complex.")) from None


def _check(parent: nodes.Node, variables: tuple[str, ...]) -> None:
    for node in parent.iter_child_nodes():
        if objection := _objection(node, parent, variables):
            raise Refused(objection, line=node.lineno)
        _check(node, variables)


def _objection(node: nodes.Node, parent: nodes.Node, variables: tuple[str, ...]) -> Message | None:
    # A list may only be compared: as text it doubles its backslashes, again at each nesting.
    compared_list = isinstance(node, nodes.List) and isinstance(parent, nodes.Operand)
    if not (compared_list or isinstance(node, _SYNTAX)):
        return Message("A template can hold only variables, filters, comparisons and if blocks.")
    if isinstance(node, nodes.Name) and node.name not in variables:
        return Message(
            "There is no variable %(name)s. Choose one of: %(choices)s.",
            name=node.name,
            choices=", ".join(variables),
        )
    if isinstance(node, nodes.Filter) and node.name not in FILTERS:
        return Message(
            "There is no filter %(name)s. Choose one of: %(choices)s.",
            name=node.name,
            choices=", ".join(FILTERS),
        )
    return None
