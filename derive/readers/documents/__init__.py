"""The reader of people's own notes: Markdown, LaTeX and notebooks.

Each layer uses only those before it:

    sources                                   the formulas, with their places
    macros, tokens, parser                    a tree for each
    statements, habits, scripts, names        chains and stated shapes, with every script understood
    sorting, outline, directives              definitions and claims
    surroundings, context                     what each name of a claim can mean
    choices, arrays, reading, inputs, scope,
    operations, functions, expressions,
    derivatives, equalities, shapes           terms, in each reading that the notation allows
    skeletons, slips                          the bare chain rule, and small edits of the author's text

Nothing here knows which reading is true; `checking.documents` finds that out.
"""

from .document import Document

__all__ = ["Document"]
