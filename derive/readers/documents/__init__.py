"""The reader of people's own notes: Markdown, LaTeX and notebooks.

Each layer uses only those before it:

    sources                                   the formulas, with their places
    macros, tokens, parser                    a tree for each
    statements, habits, names, outline        definitions, claims and shapes, with every script understood
    context, scope, operations, expressions,
    derivatives, readings, shapes             terms, in each reading that the notation allows
    slips                                     small edits of the author's text

Nothing here knows which reading is true; `checking.documents` finds that out.
"""

from .document import Document

__all__ = ["Document"]
