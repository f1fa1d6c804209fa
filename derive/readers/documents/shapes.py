"""A stated shape as a claim: what do the forward pass and the other stated shapes make of its subject?"""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from .arrays import Array, Misfit
from .choices import Choices, explore
from .context import Context, called_name
from .derivatives import Derivatives
from .outline import Definition, Outline, Shaped, variable_of
from .syntax import Name, Node, Unreadable
from .vocabulary import WEIGHTS, is_loss

_MOST_READINGS = 8


class Inferred(NamedTuple):
    """`dims` is None if the stated shape fits, and else what it should be."""

    dims: list[Name] | None
    shapes: list[Shaped]
    definitions: list[Definition]


def infer_shape(outline: Outline, shaped: Shaped) -> Inferred | None:
    """None if nothing else in the document bears on the shape."""
    position = shaped.statement.place.position
    context = Context(outline, None, [shaped.subject], position, None)

    def read(choices: Choices) -> Inferred | None:
        with suppress(Unreadable, Misfit):
            return _ShapeReader(context, choices, shaped).infer()
        return None

    found = [inferred for inferred in islice(explore(read, [{}]), _MOST_READINGS) if inferred]
    return next((inferred for inferred in found if inferred.dims is None), found[0] if found else None)


class _ShapeReader(Derivatives):
    def __init__(self, context: Context, choices: Choices, shaped: Shaped) -> None:
        super().__init__(context, choices, scalars=False)
        self.shaped = self.ignored_shape = shaped

    def stated(self, name: Name) -> tuple[Shaped, list[Name]] | None:
        return self.outline.stated(name, self.context.position, self.ignored_shape)

    def infer(self) -> Inferred | None:
        subject = self.shaped.subject
        variable = variable_of(subject)
        if variable and (subject.kind == "gradient" or is_loss(called_name(subject.args[0]))):
            return self.compared(self.value(variable))
        if subject.kind != "name":
            return None if subject.differentiates else self.compared(self.value(subject))
        if subject.indices or subject.example:
            return None
        if definitions := [d for d in self.context.definitions(subject.name) if not d.body.differentiates]:
            self.unfolding.append(subject.name)
            if inferred := self.compared(self.body_of(self.choose("definition", definitions[:2]), subject, shaped=False)):
                return inferred
        return self.in_use(subject)

    def compared(self, value: Array) -> Inferred | None:
        found = [self.sizes.find(size) for size in value.own]
        claimed = [str(dim.name) for dim in self.shaped.dims if dim.name != Name("1")]
        known = [size in self.sizes.stated for size in found]
        if not any(known) or len(found) != len(claimed) or self.doubts or self.liberties:
            return None
        if all(size == other or not stated for size, other, stated in zip(found, claimed, known)):
            return Inferred(None, self.used_shapes, self.used)
        if not all(known):
            return None
        dims = [self.dims[size] for size in found]
        if value.rank == 1 and self.shaped.dims[1:]:
            dims.insert(self.shaped.dims[0].name != Name("1"), Name("1"))
        return Inferred(dims, self.used_shapes, self.used)

    def in_use(self, subject: Node) -> Inferred | None:
        """An input has no shape but the stated one, which must fit the nearest definition that reads it."""
        users = [d for d in self.outline.heads if subject.name in d.body.names and not d.body.differentiates]
        users.sort(key=lambda definition: self.outline.distance(definition.place, self.context.position))
        if not users or not self.shaped.dims:
            return None
        self.ignored_shape, self.values = None, {}
        user = self.choose("user", users[:3])
        swapped = subject.name.base in WEIGHTS and len(self.shaped.dims) == 2 and self.choose("swapped", [False, True], 3)
        dims = [dim.name for dim in self.shaped.dims][:: -1 if swapped else 1]
        sizes, row = self.stated_sizes((self.shaped, dims))
        self.values[subject.name] = self.ones(sizes) if not row else self.transposed(self.ones(sizes)) if len(sizes) == 1 else self.ones(sizes)
        self.unfolding.append(user.head.name)
        self.body_of(user, user.head)
        others = [shaped for shaped in self.used_shapes if shaped is not self.shaped]
        return Inferred(dims if swapped else None, others, self.used) if others and not self.liberties else None
