"""What the names of one claim can mean. All the readings of that claim share it.

A definition is worth unfolding when it leads to a name that the claim mentions; any other is left closed, which
only makes the claim more general.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from .outline import MOST_CANDIDATES, Definition, Outline, is_pure_gradient, variable_of
from .statements import Chain
from .syntax import Name, Node, Step
from .vocabulary import FUNCTIONS, is_error, is_loss, is_prediction, is_target

_DEEPEST = 24  # definitions within definitions


class Gradient(NamedTuple):
    """The meaning of a name such as δ that is customarily a gradient."""

    variable: Name


Meaning = Definition | Name | Gradient | None  # a Name: another spelling of the same value; None: a free value


class Context:
    def __init__(self, outline: Outline, chain: Chain | None, sides: list[Node], position: int, customs: Outline | None):
        """With `customs`, what the document leaves undefined may have its customary definition."""
        self.outline, self.chain, self.sides, self.position, self.customs = outline, chain, sides, position, customs
        self.mentioned = list(dict.fromkeys(name for side in sides for name in side.names))
        self.variables = [variable for side in sides for node in side.walk() if (variable := variable_of(node))]
        self.conditions = [outline.resolver.resolve(node) for node in chain.conditions] if chain else []
        self.hints = [outline.resolver.resolve(node) for node in chain.hints] if chain else []
        self._meanings: dict[Name, list[Meaning]] = {}
        self._leads: dict[Name, bool] = {}
        for name in [*self.mentioned]:
            for meaning in self.gradient_meanings(name)[:1]:
                implied = [meaning.variable] if isinstance(meaning, Gradient) else meaning.body.names
                self.mentioned += [other for other in implied if other not in self.mentioned]

    @cached_property
    def offsets(self) -> dict[str, list[int]]:
        offsets: dict[str, list[int]] = {}
        for name in self.mentioned:
            if name.step:
                offsets.setdefault(name.step.letter, []).append(name.step.offset)
        return offsets

    def in_reach(self, step: Step | None) -> bool:
        """Definitions of every layer are unfolded only around the layers that the claim speaks of."""
        if step is None:
            return True
        offsets = self.offsets.get(step.letter, [0])
        if not step.letter:
            return max(1, min(offsets)) <= step.offset <= max(offsets) + 4
        return min(offsets) <= step.offset <= max(offsets) + 1 + (step.letter == "layer")

    def written(self, name: Name) -> list[Definition]:
        """The document's definitions of the name, but for the claim itself."""
        return [
            definition
            for definition in self.outline.candidates(name, self.position)
            if (definition.chain is not self.chain or not self.chain or is_pure_gradient(definition.body))
            and (definition.place is None or self.in_reach(name.step) or not self.is_template(definition))
        ]

    def is_template(self, definition: Definition) -> bool:
        """Whether it has been moved to this layer, or leans on another."""
        own = definition.head.name.step
        original = definition.chain and any(definition.head.name in side.names for side in self.outline.sides[definition.chain])
        return not original or any(name.step and name.step != own for name in definition.body.names)

    def definitions(self, name: Name) -> list[Definition]:
        found = self.written(name)
        if self.customs and not found and self.in_reach(name.step) and not self.outline.candidates(name, self.position):
            return self.customs.candidates(name, 0)
        return found

    def leads_to_claim(self, name: Name, depth: int = 0) -> bool:
        if name not in self._leads:
            self._leads[name] = False  # while it is being worked out
            self._leads[name] = name in self.mentioned or bool(self.kin_in_claim(name)) or (
                depth < _DEEPEST and (
                    any(self.is_relevant(d, depth + 1) for d in self.definitions(name)[:MOST_CANDIDATES])
                    or (not self.definitions(name) and any(self.leads_to_claim(kin, depth + 1) for kin in self.defined_kin(name)))
                )
            )  # fmt: skip
        return self._leads[name]

    def is_relevant(self, definition: Definition, depth: int = 0) -> bool:
        own = definition.head.name
        names = [name for name in definition.body.names if name != own and name.base.lower() not in FUNCTIONS]
        return definition.body.differentiates or any(self.leads_to_claim(name, depth) for name in names)

    def kin_in_claim(self, name: Name) -> list[Name]:
        if name in self.mentioned:
            return []
        return sorted((other for other in self.mentioned if _kinship(name, other)), key=lambda o: _closeness(name, o))

    def defined_kin(self, name: Name) -> list[Name]:
        """Defined names that an undefined one may be another spelling of, as ŷ is of the last activation."""
        steps = sorted({other.step for other in self.mentioned if other.step}, reverse=True)
        found = []
        for outline in filter(None, (self.outline, self.customs)):
            for definition in outline.heads:
                other = definition.head.name
                if other.step and other.step.generic and name.step != other.step:
                    other = other._replace(step=name.step or next(iter(steps), other.step))
                if other != name and _kinship(name, other):
                    nearness = self.outline.distance(definition.place, self.position)
                    found.append((_closeness(name, other)[0], nearness, other))
        return list(dict.fromkeys(other for *_, other in sorted(found, key=lambda entry: entry[:2])))[:4]

    def gradient_meanings(self, name: Name) -> list[Definition | Gradient]:
        """What the document says that a δ or the like is the gradient of; failing that, what is customary."""
        stated = [definition for definition in self.written_anywhere(name) if is_pure_gradient(definition.body)]
        if variable := self.outline.gradient_variable(name):
            return [*stated, Gradient(variable)]
        if not is_error(name):
            return [*stated]
        customary = [
            Gradient(other._replace(step=name.step) if name.step else other)
            for other in self.preactivations
            if (bool(name.step) == bool(other.step) and (not other.step or other.step.generic or other.step == name.step))
        ]
        customary.sort(key=lambda gradient: gradient.variable.label != name.label)
        return [*stated[:3], *dict.fromkeys(customary)][:5]

    def written_anywhere(self, name: Name) -> list[Definition]:
        return self.outline.candidates(name, self.position)

    @cached_property
    def preactivations(self) -> list[Name]:
        """Defined names and the arguments of functions, those that are likeliest to have a δ first."""
        found = []
        for outline in filter(None, (self.outline, self.customs)):
            for definition in outline.heads:
                nearness = self.outline.distance(definition.place, self.position)
                body, name = definition.body, definition.head.name
                if body.kind == "call" and body.args[-1].kind == "name":
                    found.append((0, nearness, body.args[-1].name))
                if not (is_loss(name) or is_error(name) or definition.parameters or body.differentiates):
                    found.append((int(name.base.lower() not in ("z", "net")), nearness, name))
        return list(dict.fromkeys(name for *_, name in sorted(found, key=lambda entry: entry[:2])))

    def meanings(self, name: Name) -> list[Meaning]:
        """Likeliest first."""
        if name not in self._meanings:
            gradients = self.gradient_meanings(name)
            definitions = [d for d in self.definitions(name) if d not in gradients]
            relevant = [d for d in definitions if self.is_relevant(d)]
            others = [d for d in definitions if d not in relevant]
            kin = self.kin_in_claim(name)
            undefined = not self.outline.candidates(name, self.position)
            spellings = [other for other in self.defined_kin(name) if self.opens(other)] * undefined
            close = [other for other in kin + spellings if _closeness(name, other)[0] == 0]
            far = [other for other in kin + spellings if other not in close]
            own_input = name in self.mentioned and name in self.outline.forward_names
            options: list[Meaning] = [*gradients, *relevant[:MOST_CANDIDATES], *close]
            options += [None, *far] if own_input or is_target(name) else [*far, None]
            self._meanings[name] = list(dict.fromkeys([*options, *others[:2]]))
        return self._meanings[name]

    def opens(self, name: Name) -> bool:
        return name not in self.mentioned and any(map(self.is_relevant, self.definitions(name))) or (
            name in self.mentioned and bool(self.definitions(name))
        )

    @cached_property
    def folds(self) -> dict[Node, Node]:
        """A variable of differentiation, by the expression that defines it: where that recurs, it is meant."""
        return {
            definition.body.bare: replace(definition.head, indices=definition.head.indices)
            for name in self.mentioned
            if any(variable.name == name for variable in self.variables) or name not in self.sides[0].names
            for definition in self.definitions(name)[:2]
            if definition.body.bare.kind != "name" and not definition.parameters and not definition.body.differentiates
        }

    @cached_property
    def loss(self) -> Node | None:
        """The loss that the claim differentiates by name."""
        derivatives = [node for side in self.sides for node in side.walk() if node.kind == "derivative" and node.args]
        return next((node.args[0] for node in derivatives if is_loss(called_name(node.args[0]))), None)

    @cached_property
    def losses(self) -> list[Name]:
        """The losses that a shorthand such as `dW` may be the gradient of."""
        defined = [d for d in self.outline.heads if is_loss(d.head.name) and self.is_relevant(d)]
        defined.sort(key=lambda definition: self.outline.distance(definition.place, self.position))
        return list(dict.fromkeys(definition.head.name for definition in defined))[:3] or [Name("L")]


def called_name(node: Node) -> Name:
    """The name of a value, or of the function that is called."""
    node = node.bare
    return node.args[0].name if node.kind == "call" and not node.text else node.name


def _kinship(name: Name, other: Name) -> bool:
    if _closeness(name, other)[0] == 0:
        return True
    if name.base.lower() == "x" and not name.step:
        return other.base.lower() in "ah" and other.step == ("", 0)
    if name.step and other.step and name.step != other.step and name.step.letter != "L":
        return False
    if name.step == ("", 0) and name.base.lower() in "ah":
        return other.base.lower() == "x"
    outputs = is_prediction(name) and is_prediction(other) and not (name.step and name.step.generic)
    return outputs or (is_target(name) and is_target(other)) or (is_loss(name) and is_loss(other))


def _closeness(name: Name, other: Name) -> tuple[int, int]:
    """0 for spellings that differ only in case or in leaving the layer out; among those, the top layer first."""
    steps = not name.step or not other.step or name.step == other.step or (name.step == ("L", 0) and not other.step.letter)
    same = name.base.lower() == other.base.lower() and name.label == other.label and steps
    return int(not same), -other.step.offset if other.step else 0
