"""What the names of one claim can mean. All the readings of that claim share it.

A definition is worth unfolding when it leads to a name that the claim mentions; any other is left closed, which
only makes the claim more general.
"""

from functools import cache, cached_property
from typing import NamedTuple

from ...terms import postorder
from .outline import Definition, Outline, is_pure_gradient, variable_of
from .statements import Chain
from .syntax import HAT, Name, Node, Step
from .vocabulary import FUNCTIONS, is_error, is_loss, is_prediction, is_target


class Gradient(NamedTuple):
    """The meaning of a name such as δ that is customarily a gradient."""

    variable: Name


Meaning = Definition | Name | Gradient | None  # a Name: another spelling of the same value; None: a free value


class Context:
    def __init__(self, outline: Outline, chain: Chain | None, sides: list[Node], position: int, customs: Outline | None):
        """With `customs`, what the document leaves undefined may have its customary definition."""
        self.outline, self.chain, self.sides, self.position, self.customs = outline, chain, sides, position, customs
        self.conditions = [outline.resolver.resolve(node) for node in chain.conditions] if chain else []
        self.hints = [outline.resolver.resolve(node) for node in chain.hints] if chain else []
        self.nearby = [*outline.nearby(position), *(customs.heads if customs else ())]
        self.definitions, self.spellings = cache(self._definitions), cache(self._spellings)
        self.meanings, self.sources = cache(self._meanings), cache(self._sources)

        self.mentioned = list(dict.fromkeys(name for side in sides for name in side.names))
        self.variables = [variable for side in sides for node in side.walk() if (variable := variable_of(node))]
        for name in [*self.mentioned]:
            for meaning in self.gradient_meanings(name)[:1]:
                implied = [meaning.variable] if isinstance(meaning, Gradient) else meaning.body.names
                self.mentioned += [other for other in implied if other not in self.mentioned]
                if name in sides[0].names and not sides[0].differentiates:
                    self.variables.insert(0, Node("name", name=implied[-1]))
        self.called = {name for side in sides for name in side.called if name.base in "σφgf" or name.base.lower() in FUNCTIONS}
        self.primed = {node.args[0].name for side in sides for node in side.walk() if node.kind == "call" and node.text}
        self.primed |= {name._replace(step=step) for name in self.primed for step in (None, *(n.step for n in self.mentioned))}
        for name in [*self.mentioned]:  # y for y_t, z for Z
            others = [d.head.name for d in self.nearby[:30] if d.place and _is_respelling(name, d.head.name)]
            if not outline.candidates(name, position) and others and not name.step and not is_loss(name) and name not in self.called:
                self.mentioned += [other for other in others[:1] if other not in self.mentioned and other.step]
        self.offsets: dict[str, list[int]] = {}
        for step in filter(None, (name.step for name in self.mentioned)):
            self.offsets.setdefault(step.letter, []).append(step.offset)

    def in_reach(self, step: Step | None) -> bool:
        """Definitions of every layer are unfolded only around the layers that the claim speaks of."""
        if step is None:
            return True
        offsets = self.offsets.get(step.letter, [0])
        if not step.letter:
            return max(1, min(offsets)) <= step.offset <= max(offsets) + 4
        return min(offsets) <= step.offset <= max(offsets) + 1 + (step.letter == "layer")

    def _definitions(self, name: Name) -> list[Definition]:
        """Likeliest first, and without the claim itself."""
        written = self.outline.candidates(name, self.position)
        customs = None if is_loss(name) and self.scored else self.customs
        return [
            definition
            for definition in written or (customs.candidates(name, 0) if customs else [])
            if (definition.chain is not self.chain or not self.chain or is_pure_gradient(definition.body))
            and (self.in_reach(name.step) or not (definition.moved or definition.spans_steps))
        ]

    def _spellings(self, name: Name) -> list[Name]:
        """Other names of what an undefined name may stand for: `Z` for `z`, or the last activation for `ŷ`."""
        if name.base.lower() in FUNCTIONS:
            return []
        if self.outline.candidates(name, self.position):
            capital = name._replace(base=name.base.upper())
            return [capital] if capital in self.mentioned and name not in self.mentioned else []
        steps = sorted({other.step for other in self.mentioned if other.step}, reverse=True)
        mentioned = [n for n in self.mentioned if name not in self.mentioned or (n.base == name.base and n.step and not name.step)]
        customary = self.customs and self.customs.candidates(name, 0)
        defined = [d.head.name for d in self.nearby if d.place or (not customary and (d.head.name.step or not name.step))]
        defined = [n._replace(step=name.step or next(iter(steps), n.step)) if n.step and n.step.generic else n for n in defined]
        others = [other for other in dict.fromkeys([*mentioned, *defined]) if other != name]
        close = sorted((o for o in others if _is_respelling(name, o)), key=lambda o: (o not in self.mentioned, o.step != name.step, -_height(o)))
        far = [other for other in others if other not in close and self.may_stand_for(name, other)]
        far.sort(key=lambda other: (other in self.inner, other not in self.mentioned, -_height(other)))
        return close[:2] + far[:2]

    @cached_property
    def inner(self) -> set[Name]:
        """The names that something other than a loss is computed from."""
        return {n for d in self.nearby if d.place and not is_loss(d.head.name) and not d.body.differentiates and d.body.kind != "name" for n in d.body.names}

    @cached_property
    def scored(self) -> set[Name]:
        return {name for d in self.nearby if d.place and is_loss(d.head.name) and not d.body.differentiates for name in d.body.names}

    def may_stand_for(self, name: Name, other: Name) -> bool:
        """Between a network and its loss, or between either and the claim, authors change letters."""
        if is_loss(name) and is_loss(other):
            return (name in self.mentioned or name in self.scored) and all(name != v.name for v in self.variables)
        first = [each for each in (name, other) if each.base.lower() in ("a", "h") and each.step == ("", 0)]
        if first and "x" in (name.base.lower(), other.base.lower()):
            return True
        if {name, other} <= {part for d in self.nearby[:20] if is_loss(d.head.name) and d.place for part in d.body.names}:
            return False
        if name.base == "y" + HAT and other.base == "y" and other in self.mentioned and other not in self.scored:
            return name not in self.mentioned
        orphan = any(each in self.mentioned and each not in self.inner | self.scored for each in (name, other))
        if not (orphan or name in self.scored or (self.customs and name.base == "y" + HAT)) or name in self.inner or (name.step and name.step.generic):
            return False
        return (is_prediction(name) and is_prediction(other)) or (orphan and is_target(name) and is_target(other))

    def _sources(self, name: Name) -> set[Name]:
        """The name, and all that it may be computed from."""

        def parts(other: Name) -> list[Name]:
            bodies = [definition.body for definition in self.definitions(other)[:3]]
            folded = [self.folds[node].name for body in bodies for node in body.walk() if node in self.folds]
            return [*(part for body in bodies for part in body.names), *folded, *self.spellings(other)]

        return set(postorder([name], parts))

    def leads_to(self, definition: Definition, names: list[Name]) -> bool:
        own = definition.head.name
        wanted = [name for name in names if name != own and name not in self.called]
        return any(not self.sources(part).isdisjoint(wanted) for part in definition.body.names if part != own)

    def is_relevant(self, definition: Definition) -> bool:
        if is_loss(definition.head.name) and self.variables:
            names = self.variables[0].names
            synonyms = [d.body.name for name in names for d in self.definitions(name) if d.body.kind == "name"]
            return self.leads_to(definition, [*names, *synonyms, *(other for name in names for other in self.spellings(name))])
        return definition.body.differentiates or self.leads_to(definition, self.mentioned)

    def gradient_meanings(self, name: Name) -> list[Definition | Gradient]:
        """What the document says that a δ or the like is the gradient of; then what is customary."""
        stated = [d for d in self.outline.candidates(name, self.position) if is_pure_gradient(d.body)]
        if variable := self.outline.gradient_variable(name):
            return [*stated, Gradient(variable)]
        if not is_error(name):
            return [*stated]
        customary = [
            Gradient(other._replace(step=name.step))
            for other in self.preactivations
            if other.step == name.step or (name.step and other.step and other.step.generic)
        ]
        customary.sort(key=lambda gradient: gradient.variable.label != name.label)
        return [*stated[:2], *list(dict.fromkeys(customary))[:3]]

    @cached_property
    def preactivations(self) -> list[Name]:
        """The arguments of functions and the defined names, those that are likeliest to have a δ first."""
        forward = [d for d in self.nearby if not (is_loss(d.head.name) or is_error(d.head.name) or d.body.differentiates)]
        activated = [d.body.args[-1].name for d in forward if d.body.kind == "call" and d.body.args[-1].kind == "name" and not d.parameters]
        defined = [d.head.name for d in forward if not d.parameters]
        return list(dict.fromkeys([*activated, *sorted(defined, key=lambda name: name.base.lower() not in ("z", "net"))]))

    def _meanings(self, name: Name) -> list[Meaning]:
        """Likeliest first."""
        gradients = self.gradient_meanings(name)
        definitions = [d for d in self.definitions(name) if d not in gradients]
        relevant = [d for d in definitions if self.is_relevant(d)]
        spellings = [
            other
            for other in self.spellings(name)
            if other in self.mentioned and not is_loss(other) or any(map(self.is_relevant, self.definitions(other)))
        ]
        is_label = is_target(name) and [other for other in self.scored if is_target(other)] == [name] and any(
            is_prediction(other) for other in self.scored
        )
        is_label = is_label and not any(_is_respelling(name, other) for other in spellings) and all(v.name != name for v in self.variables)
        options: list[Meaning] = [*[None] * is_label, *gradients, *spellings[: bool(definitions and definitions[0].place)], *[d for d in relevant if d.is_readable and d.place][:4]]
        options += [other for other in spellings if _is_respelling(name, other) or not is_target(name) or name in self.mentioned]
        options += [*(d for d in relevant if not d.place), None, *spellings]
        others = [d for d in definitions if d not in relevant and d.is_readable and not is_loss(name)]
        return list(dict.fromkeys([*options, *others[:1]]))

    def unread(self, name: Name) -> Definition | None:
        """The name's likeliest definition, if that is one that cannot be read."""
        found = self.definitions(name)
        lost = found and not any(d.is_readable for d in found if d.chain is found[0].chain)
        return found[0] if lost and (not found[0].body.names or self.is_relevant(found[0])) else None

    @cached_property
    def activation(self) -> Name | None:
        """The function that the claim primes, which is then the customary activation."""
        return next((name for name in self.mentioned if name in self.primed), None)

    @cached_property
    def folds(self) -> dict[Node, Node]:
        """A variable of differentiation, by the expression that defines it: where that recurs, it is meant."""
        return {
            definition.body.bare: definition.head
            for variable in self.variables
            for definition in self.definitions(variable.name)[:2]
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
        defined = [d.head.name for d in self.nearby if is_loss(d.head.name) and self.is_relevant(d)]
        return list(dict.fromkeys(defined))[:2] or [Name("L")]

    def passes_gradient_on(self, loss: Name) -> bool:
        """Whether the claim turns one gradient into another, which it should then do for any loss."""
        side = self.sides[-1]
        upstream = any(self.gradient_meanings(name) for name in side.names) or any(
            node.kind == "gradient" or (node.kind == "derivative" and node.args and called_name(node.args[0]) == loss)
            for node in side.walk()
        )
        direct = [name for d in self.definitions(loss)[:1] for name in d.body.names]  # as in a penalty on the weights
        return upstream and not (self.variables and self.variables[0].name in direct)


def called_name(node: Node) -> Name:
    """The name of a value, or of the function that is called."""
    node = node.bare
    return node.args[0].name if node.kind == "call" and not node.text else node.name


def _is_respelling(name: Name, other: Name) -> bool:
    """The same but for case, or for leaving the layer out."""
    steps = not name.step or not other.step or name.step == other.step
    return name.base.lower() == other.base.lower() and name.label == other.label and steps


def _height(name: Name) -> int:
    return name.step.offset + 100 * name.step.letter.isupper() if name.step else 0
