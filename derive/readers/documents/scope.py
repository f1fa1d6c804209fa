"""The values of one reading: each name becomes a declared or a defined term the first time that it is met."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace

from ...terms import Term, as_term, dim, named, variable
from .arrays import EXAMPLE, OWN, Algebra, Array, Misfit
from .choices import Choices, Option
from .context import Context, Gradient
from .names import LABEL, free_letters
from .outline import Definition, Shaped
from .syntax import Name, Node, Unreadable
from .vocabulary import SCALARS, WEIGHTS, is_loss, is_prediction, is_target

_DEEPEST = 40  # definitions within definitions


class Scope(Algebra, ABC):
    """`liberties` make a true reading only `loose`; `doubts` keep a false one from being held against the author."""

    def __init__(self, context: Context, choices: Choices, scalars: bool) -> None:
        super().__init__()
        self.context, self.outline, self.choices = context, context.outline, choices
        self.scalars = scalars  # every value is read as one number
        self.values: dict[Name, Array] = {}
        self.bound: dict[Node | Name, Array] = {}  # the parameters of the function being read
        self.respelt: dict[Name, Name] = {}
        self.unfolding: list[Name] = []
        self.normalised = False  # a softmax has been met
        self.customary = False  # inside a definition that the document does not give
        self.lifting = False  # inside a definition that is said of each example
        self.used: list[Definition] = []
        self.used_shapes: list[Shaped] = []
        self.dims: dict[str, Name] = {}
        self.ignored_shape: Shaped | None = None
        self.counts: list[str] = []
        self.unknown: list[Name] = []  # functions that are left arbitrary
        self.liberties: list[str] = []
        self.doubts: list[Unreadable] = []
        self.assumptions: list[str] = []
        self.spelling: dict[str, Node] = {}

    @abstractmethod
    def value(self, node: Node, like: Array | None = None) -> Array:
        """`like` is a neighbour, whose shape a value of unknown shape takes."""

    @abstractmethod
    def gradient(self, variable: Node) -> Array: ...

    @abstractmethod
    def derivative(self, of: Node, by: Node) -> Array: ...

    def choose(self, question: Hashable, options: Sequence[Option], cost: float = 1) -> Option:
        return self.choices.choose(question, options, cost)

    def take_liberty(self, liberty: str) -> None:
        if liberty not in self.liberties:
            self.liberties.append(liberty)

    def assume(self, what: str, topic: str, within: int = 8000) -> None:
        """Something that no formula states. It is a liberty unless the prose nearby speaks of it."""
        self.assumptions.append(what)
        if not self.outline.mentions(topic, self.context.position, within):
            self.take_liberty(f"it holds if {what}")

    @property
    def in_rows(self) -> bool:
        usual = self.outline.in_rows(self.context.position)
        return self.choose("in rows", [usual, not usual])

    @property
    def examples(self) -> str:
        """Whether a value has an axis of examples: where the formulas say so, wherever it might, or nowhere."""
        return "none" if self.scalars else self.choose("examples", ["written", "none", "all"])

    def is_fresh(self, node: Node) -> bool:
        """Whether the node's shape still hangs on a guess."""
        return bool(node.names) and not any(
            name in self.values or name in self.bound or self.context.meanings(name)[0] or self.stated(name)
            for name in node.names
        )

    def reference(self, node: Node, like: Array | None = None) -> Array:
        if node in self.bound:
            return self.bound[node]
        return self.indexed(self.bound.get(node.name) or self.whole(node, like), node)

    def whole(self, node: Node, like: Array | None = None) -> Array:
        """The value that a name stands for, before its indices are applied."""
        name = node.name
        if name not in self.values:
            if len(self.unfolding) > _DEEPEST:
                raise Unreadable(f"the definitions are nested more than {_DEEPEST} deep")
            self.unfolding.append(name)
            try:
                value = self.meaning(node, like)
            finally:
                self.unfolding.pop()
            self.values.setdefault(name, value)
        return self.values[name]

    def meaning(self, node: Node, like: Array | None) -> Array:
        name = node.name
        options = [
            option
            for option in self.context.meanings(name)
            if not (isinstance(option, Name) and (option in self.unfolding or self.is_taken(option, name)))
            and not (isinstance(option, Definition) and self.is_circular(option))
        ]
        if node.indices and not self.scalars:
            options.sort(key=lambda o: isinstance(o, Definition) and 0 < len(o.head.indices) != len(node.indices))
        meaning = self.choose(name, options)
        if (unread := self.context.unread(name)) and unread.place and all(name != v.name for v in self.context.variables[:1]):
            self.doubts.append(Unreadable(f"the definition of `{name}` on line {unread.place.span.line} is not understood", f"derive: {name} = ..."))
        if isinstance(meaning, Definition):
            first = next(option for option in options if isinstance(option, Definition))
            return self.defined(node, meaning, first) or self.declared(node, like)
        if isinstance(meaning, Gradient):
            if meaning is not options[0]:
                self.take_liberty(f"`{name}` is taken to be the gradient in `{meaning.variable}`")
            return self.customary_gradient(node, meaning)
        if isinstance(meaning, Name):
            self.respelt.setdefault(meaning, name)
            if meaning.base.lower() != name.base.lower() and not is_loss(name):
                self.take_liberty(f"`{name}` is taken to be `{meaning}`")
            return self.whole(replace(node, text=node.text or name.base, name=meaning), like)
        return self.declared(node, like)

    def is_taken(self, spelling: Name, name: Name) -> bool:
        """`W` can stand for `W_1` or for `W_2`, but not for both."""
        other = self.respelt.get(spelling, name)
        return bool(name.step and other.step and name.step != other.step)

    def is_circular(self, definition: Definition) -> bool:
        body = definition.body
        return not body.differentiates and any(name in body.names and name not in body.called for name in self.unfolding)

    def customary_gradient(self, node: Node, meaning: Gradient) -> Array:
        self.assumptions.append(f"`{node.name}` is the gradient in `{meaning.variable}`")
        value = self.gradient(Node("name", name=meaning.variable, bold=node.bold))
        if self.choose("sign of δ", [1, -1]) < 0:
            self.take_liberty(f"`{node.name}` is taken to be minus the gradient")
            value = value.mapped("neg")
        return value

    def defined(self, node: Node, definition: Definition, likeliest: Definition) -> Array | None:
        """None if the definition cannot be read: the name is then free, and nothing false is held against it."""
        outer = self.bound, self.lifting, self.customary
        self.bound, self.lifting, self.customary = {}, self.lifting or bool(node.example), not definition.place
        try:
            value = self.body_of(definition, node)
            if definition.head.bold and not (self.scalars or value.rank or is_loss(node.name)):
                raise Misfit("a bold name comes out as a number")
        except (Unreadable, Misfit) as error:
            where = f" on line {definition.place.span.line}" if definition.place else ""
            self.doubts.append(Unreadable(f"the definition of `{node.name}`{where} is not understood: {error.args[0]}"))
            return None
        finally:
            self.bound, self.lifting, self.customary = outer
        if definition.place and likeliest.place and not self.outline.together(definition.place, likeliest.place, self.context.position):
            self.take_liberty(f"`{node.name}` is taken as defined on line {definition.place.span.line}")
        if definition.body.bare.kind == "name" and value.term.name:
            return value
        if is_loss(node.name) and value.rank and self.choose(("summed", node.name), [node.name.base not in "CEl" or not node.bold, False]):
            value = self.total(value, axes=range(value.rank))
        return replace(value, term=named(self.identifier(node), value.term, definition.place and definition.place.span))

    def body_of(self, definition: Definition, node: Node, keep: tuple[str, ...] = (), shaped: bool = True) -> Array:
        """The right side of a definition, with the indices of its left side as its first axes."""
        self.used.append(definition)
        if definition.place is None:
            self.take_liberty(f"it holds with the customary `{self.context.customs and self.context.customs.text(definition)}`")
        head, body = definition.head, definition.body
        if definition.place and body in self.outline.corrections and self.choose(("corrected", body), [True, False], 0.3):
            self.take_liberty(f"it holds once the definition on line {definition.place.span.line} is corrected")
            body = self.outline.corrections[body]
        lifted = next((part.example for part in (head, *definition.parameters) if part.example), "")
        self.lifting = self.lifting or bool(lifted)
        value = self.value(body)
        if self.scalars:
            return value
        indices = head.indices or tuple(i for part in definition.parameters for i in part.indices if is_vectorised(definition))
        if not lifted and not indices and len(stray := {part.example for part in body.walk()} & set(value.letters)) == 1:
            lifted = stray.pop()
        value = self.relettered(value, {lifted: EXAMPLE})
        if summed := [letter for letter in value.letters if letter not in (*indices, *keep, EXAMPLE, LABEL)]:
            value = self.total(value, summed)
            self.doubts.append(Unreadable(f"the definition of `{head.name}` has an index `{summed[0]}` that is not summed"))
        present = [index for index in indices if index in value.letters]
        if len(present) < len(indices) and not (is_loss(head.name) or value.letters == (EXAMPLE,)):
            raise Unreadable("its indices are not the same on both sides")
        value = self.stacked(value, list(dict.fromkeys(present))) if present else value
        if shaped and (stated := self.stated(head.name)) and len(sizes := self.stated_sizes(stated)[0]) == value.rank:
            if all(map(self.sizes.may_match, sizes, value.own)):
                for size, own in zip(sizes, value.own):
                    self.sizes.unify(size, own)
        return replace(value, row=self.in_rows) if present and value.rank == 1 else value

    def identifier(self, node: Node) -> str:
        text = str(node.name) or "u"
        while text in self.spelling:
            text += "_"
        self.spelling[text] = node
        return text

    def stated(self, name: Name) -> tuple[Shaped, list[Name]] | None:
        found = None if self.scalars else self.outline.stated(name, self.context.position, self.ignored_shape)
        return found if found and self.choose("stated shapes", [True, False], 1.5) else None

    def stated_sizes(self, stated: tuple[Shaped, list[Name]]) -> tuple[tuple[str, ...], bool]:
        """The axes that are longer than 1, and whether a vector lies in a row."""
        shaped, dims = stated
        self.used_shapes.append(shaped)
        self.dims |= {str(size): size for size in dims}
        sizes = tuple(self.sizes.named(str(size), stated=True) for size in dims if size != Name("1"))
        return sizes, dims[0] == Name("1") if dims[1:] else self.in_rows

    def declared(self, node: Node, like: Array | None) -> Array:
        name = node.name
        if self.is_count(node):
            self.counts.append(self.sizes.named(str(name)))
            return Array(as_term(dim(str(name))))
        declaration = self.outline.declarations.get(str(name))
        batched = self.examples != "none" and (node.text or name.base)[0].islower() and name.base not in WEIGHTS and (
            node.example or ((self.lifting or self.examples == "all") and name.base in self.outline.batched | {"x", "y"})
        )  # fmt: skip
        if self.scalars:
            sizes, row = (), False
        elif declaration:
            sizes, row = self.declared_sizes(declaration)
        elif (stated := self.stated(name)) and len(self.stated_sizes(stated)[0]) >= len(node.indices):
            sizes, row = self.stated_sizes(stated)
        else:
            shapes = [(rank + bool(node.example and not batched and like and self.examples != "none"), row) for rank, row in self.likely_shapes(node, like)]
            rank, row = self.choose(("shape", name), [shape for shape in shapes if shape[0] or not node.bold] or [(1, self.in_rows)])
            sizes = tuple(self.sizes.fresh() for _ in range(rank))
        letters = (EXAMPLE,) * bool(batched and not (name.base[0].isupper() and self.stated(name)) and not (sizes[1:] and not node.indices))
        sizes = (*(self.sizes.fresh() for _ in letters), *sizes)
        kind, axis = (declaration.params["kind"], None) if declaration and not self.scalars else self.kind(node, sizes, len(letters))
        if declaration and declaration.params["axis"] is not None and len(sizes) > 1:
            axis = declaration.params["axis"]
        return Array(variable(self.identifier(node), sizes, kind, axis=axis), sizes, letters, row)

    def declared_sizes(self, declaration: Term) -> tuple[tuple[str, ...], bool]:
        names = [str(size) for size in declaration.shape]
        sizes = tuple(self.sizes.named(size, stated=True) for size in names if size != "1")
        return sizes, names[0] == "1" if names[1:] else self.in_rows

    def is_count(self, node: Node) -> bool:
        if node.indices or node.bold or node.name.base not in self.outline.habits.counts or self.stated(node.name):
            return False
        return node.name.base in "mnNd" or self.choose(("count", node.name), [node.name not in self.outline.arrays, node.name in self.outline.arrays])

    def kind(self, node: Node, sizes: tuple[str, ...], batch: int) -> tuple[str, int | None]:
        name, rank = node.name, len(sizes) - batch
        if name.base == "ε" or name.label == "²":
            return "Positive", None
        if is_target(name) and self.choose(("labels", name), [usual := bool(rank and self.normalised), not usual], 0.6):
            if not rank:
                self.assumptions.append(f"`{name}` is 0 or 1")
                return "Binary", None
            self.assume(f"`{name}` is one-hot", "softmax")
            return "OneHot", self.class_axis(rank) + batch
        if rank == 2 and not batch and name.base in "ABCHKMPQSΣΛ" and self.choose(("symmetric", name), [False, True], 1.4):
            self.sizes.unify(*sizes)
            self.assume(f"`{name}` is symmetric", "Symmetric", 600 if name.base != "Σ" else 8000)
            return "Symmetric", None
        return "Real", None

    def class_axis(self, rank: int) -> int:
        """The axis along which a softmax runs."""
        return 0 if rank == 1 else self.choose("class axis", [rank - 1, 0] if self.in_rows else [0, rank - 1])

    def likely_shapes(self, node: Node, like: Array | None) -> list[tuple[int, bool]]:
        """Ranks, each with whether a vector lies in a row, by the look of the name and by its neighbour."""
        name, count, base = node.name, len(node.indices), node.text or node.name.base
        capital, rows = base[0].isupper() and not base[1:2].isalpha(), self.in_rows
        if count:
            deeper = node.bold or (count == 1 and name in self.outline.transposed) or (base, count + 1) in self.outline.habits.indexed and base in WEIGHTS
            ranks = [count + 1, count] if deeper or (capital and base in WEIGHTS and count == 1) else [count, count + 1]
        elif base in SCALARS and not node.bold:
            ranks = [0, 1] if base == "α" else [0]
        elif like and like.rank == 2 and not capital and not is_target(name) and not is_prediction(name):
            return [(1, rows), (1, not rows), (2, False), (0, False)]
        elif like and not (like.letters and not like.rank and node.bold):
            return list(dict.fromkeys([(like.rank, like.row), (0, False), (1, rows)]))
        elif base in WEIGHTS and not capital:
            ranks = [2, 1] if name.step or (base, 2) in self.outline.habits.indexed else [1, 2]
        elif capital:
            ranks = [2] if base in WEIGHTS and node.bold else [2, 1] if not is_loss(name) or node.bold else [2, 0]
        else:
            ranks = [1, 2] if base in "azh" and name.step else [1, 0, 2] if base in "xyaz" else [1, 0]
        return [(rank, rows and base not in WEIGHTS) for rank in ranks]

    def indexed(self, whole: Array, node: Node) -> Array:
        """The entry, row or example that a reference picks."""
        if self.scalars:
            return whole
        indices = node.indices
        if EXAMPLE in whole.letters:
            if node.example:
                whole = self.relettered(whole, {EXAMPLE: node.example})
            elif len(indices) > whole.rank:
                whole, indices = self.relettered(whole, {EXAMPLE: indices[0]}), indices[1:]
            elif self.is_stacked(node):
                whole = self.all_examples(whole)
        elif node.example and self.examples != "none" and whole.rank > len(indices) and self.has_examples(whole, node):
            axis = 0 if whole.rank == 1 else self.example_axis()
            whole = replace(self.picked(whole, {axis: node.example}), row=self.in_rows)
        if len(indices) > whole.rank:
            if is_loss(node.name) and not whole.rank:
                self.take_liberty(f"the index of `{node.name}` is ignored")
                return whole
            raise Unreadable(f"`{node.name}` has more indices here than it has axes")
        if whole.rank == 2 and len(indices) == 1:
            axis = self.choose(("axis", node.name), [1, 0] if self.in_rows and node.name.base in WEIGHTS else [0, 1])
            row = self.choose(("row", node.name), [False, True] if node.name.base in WEIGHTS else [self.in_rows, not self.in_rows])
            return replace(self.picked(whole, {axis: indices[0]}), row=row)
        if whole.rank == len(indices) == 2 and not self.unfolding and self.choose(("swapped", node.name), [False, True], 2):
            self.take_liberty(f"the indices of `{node.name}` are read the other way round")
            indices = indices[::-1]
        return self.picked(whole, dict(enumerate(indices))) if indices else whole

    def has_examples(self, whole: Array, node: Node) -> bool:
        return whole.rank > 1 or self.choose(("examples", node.name), [True, False] if node.name.base.lower() != "x" else [False, True])

    def example_axis(self) -> int:
        return self.choose("example axis", [0, 1] if self.in_rows else [1, 0], 0.7)

    def is_stacked(self, node: Node) -> bool:
        """Whether a name without its example stands for all examples at once, as X does."""
        if node.name.base[0].isupper() and not is_loss(node.name):
            return True
        if self.lifting or is_loss(node.name):
            return False
        usual = any(name.base == "X" for name in self.context.mentioned)
        return self.choose("stacked", [usual, not usual])

    def all_examples(self, value: Array) -> Array:
        stack = self.stacked(value, [EXAMPLE])
        if stack.rank == 1:
            return replace(stack, row=self.example_axis() == 1)
        return self.contract([(stack, OWN[:2])], OWN[1::-1]) if stack.rank == 2 and self.example_axis() else stack


def is_vectorised(definition: Definition) -> bool:
    """Whether `σ(z_i) = …` reads other entries of z than the one it is given."""
    return any(
        node.name == parameter.name and node.indices != parameter.indices
        for parameter in definition.parameters
        for node in definition.body.walk()
        if parameter.indices and set(parameter.indices) <= free_letters(definition.body)
    )
