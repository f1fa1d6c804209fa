"""LaTeX's lexemes, and the expansion of the document's own macros. What a macro adds is placed at its use."""

import re
from typing import NamedTuple

from .syntax import Unreadable

_LEXEME = re.compile(r"\\[a-zA-Z]+|\\.|#\d|\d+(?:\.\d+)?|\.\.\.+|//|[:+!<>=-]=|\s+|.", re.DOTALL)
_DEFINITION = re.compile(
    r"\\(?P<how>(?:re)?newcommand|providecommand|g?def|DeclareMathOperator)\*?\s*\{?\s*(?P<name>\\[a-zA-Z]+)\s*\}?\s*"
    r"(?:\[(?P<count>\d)\]\s*(?:\[(?P<default>[^\]]*)\])?|(?P<parameters>(?:#\d)*))\s*(?=\{)"
)
_MOST_LEXEMES = 20_000
_LONGEST_BODY = 2_000

# What well-known packages and site-wide preambles define, for documents whose own preamble is elsewhere.
_CUSTOMARY = r"""
\def\pdv#1#2{\frac{\partial #1}{\partial #2}} \def\dv#1#2{\frac{d #1}{d #2}} \def\pd#1#2{\pdv{#1}{#2}}
\def\norm#1{\|#1\|} \def\abs#1{|#1|} \def\T{\top} \def\dd{d} \def\part{\partial} \def\grad{\nabla}
\def\R{\mathbb{R}} \def\RR{\R} \def\Reals{\R} \def\reals{\R} \def\Re{\R} \def\real{\R} \def\eps{\epsilon}
"""


class Lexeme(NamedTuple):
    text: str
    start: int
    end: int


class Macro(NamedTuple):
    arity: int
    body: list[str]
    default: list[str] | None  # of an optional first argument


def lexemes(text: str, start: int, end: int) -> list[Lexeme]:
    return [Lexeme(match[0], *match.span()) for match in _LEXEME.finditer(text, start, end)]


def find_macros(text: str) -> dict[str, Macro]:
    macros = {}
    text = _CUSTOMARY + text
    for match in _DEFINITION.finditer(text):
        following = _DEFINITION.search(text, match.end(), match.end() + _LONGEST_BODY)
        pending = lexemes(text, match.end(), following.start() if following else match.end() + _LONGEST_BODY)[::-1]
        body = [lexeme.text for lexeme in take_argument(pending)[0]]
        if match["how"] == "DeclareMathOperator":
            body = [r"\operatorname", "{", *body, "}"]
        default = None if match["default"] is None else _LEXEME.findall(match["default"])
        macros[match["name"]] = Macro(int(match["count"] or len(match["parameters"]) // 2), body, default)
    return macros


def take_argument(pending: list[Lexeme], brackets: str = "{}") -> tuple[list[Lexeme], int]:
    """Pops one lexeme, or the inside of one group, from a reversed list; also says where it ended."""
    while pending and pending[-1].text.isspace():
        pending.pop()
    if not pending:
        return [], 0
    first = pending.pop()
    if first.text != brackets[0]:
        if len(first.text) > 1 and first.text[0].isdigit():  # \frac12
            pending.append(Lexeme(first.text[1:], first.start + 1, first.end))
            first = Lexeme(first.text[0], first.start, first.start + 1)
        return [first], first.end
    inside, depth, last = [], 1, first
    while pending:
        last = pending.pop()
        depth += (last.text == brackets[0]) - (last.text == brackets[1])
        if not depth:
            break
        inside.append(last)
    return inside, last.end


def expand(written: list[Lexeme], macros: dict[str, Macro]) -> list[Lexeme]:
    pending, result, work = written[::-1], [], 0
    while pending:
        use = pending.pop()
        if use.text in (r"\newcommand", r"\renewcommand", r"\def", r"\gdef", r"\DeclareMathOperator"):
            take_argument(pending)
            while pending and pending[-1].text != "{":
                pending.pop()
            take_argument(pending)
        elif macro := macros.get(use.text):
            body = _substituted(macro, use, pending)
            pending += reversed(body)
            if (work := work + len(body) + 1) > _MOST_LEXEMES:
                raise Unreadable(f"the macro `{use.text}` expands to more than {_MOST_LEXEMES} symbols")
        else:
            result.append(use)
    return result


def _substituted(macro: Macro, use: Lexeme, pending: list[Lexeme]) -> list[Lexeme]:
    arguments, end = {}, use.end
    for number in range(1, macro.arity + 1):
        if number > 1 or macro.default is None:
            arguments[f"#{number}"], end = take_argument(pending)
        elif pending and pending[-1].text == "[":
            arguments["#1"], end = take_argument(pending, "[]")
        else:
            arguments["#1"] = [use._replace(text=text) for text in macro.default]
    body = ["{", *macro.body, "}"] if macro.body[:1] not in ([r"\begin"], [r"\end"]) else macro.body
    return [part for text in body for part in arguments.get(text, [Lexeme(text, use.start, max(end, use.end))])]
