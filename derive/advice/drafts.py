"""The places in a formula where it can be edited, its definitions included, and the formula with edits made."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..terms import DERIVATIVES, Span, Term, postorder
from .edits import Edit
from .records import Change, Spell


class Site(NamedTuple):
    """`term` is reached from the body of `definition`, or else from the formula itself, by the operands in `path`."""

    term: Term
    parent: Term | None = None
    path: tuple[int, ...] = ()
    definition: Term | None = None

    def child(self, n: int) -> "Site":
        return Site(self.term.args[n], self.term, (*self.path, n), self.definition)

    def overlaps(self, other: "Site") -> bool:
        return all(a == b for a, b in zip(self.path, other.path))

    @property
    def span(self) -> Span | None:
        if holder := self.parent or self.definition:
            return holder.place_of(self.path[-1] if self.path else 0)
        return None if self.term.name else self.term.span


Draft = Sequence[tuple[Site, Edit]]  # at sites of one formula that do not overlap


class Formula:
    def __init__(self, root: Term, definitions: Sequence[Term]) -> None:
        """Of the names that `root` uses, `definitions` may be edited."""
        self.root, self.work = root, 0
        order = list(postorder([root], lambda term: term.args))
        self._after: dict[Term, list[Term]] = {}  # what is built on each definition
        for definition in definitions:
            moved = {definition: None}
            for term in order:
                if not moved.keys().isdisjoint(term.args):
                    moved[term] = None
            self._after[definition] = list(moved)[1:]
        self.depth = max(map(len, self._after.values()), default=0)

    def sites(self, most: int = 120) -> Iterator[Site]:
        """Outermost first, and the formula's own before those of its definitions."""
        for definition in None, *self._after:
            queue = [Site(definition.args[0] if definition else self.root, definition=definition)]
            for site in queue:
                yield site
                term = site.term
                count = term.params["macro"].arity if term.op == "call" else 0 if term.name else len(term.args)
                first = 1 if term.op in DERIVATIVES else 0
                queue += [site.child(n) for n in range(first, count) if len(queue) < most]

    def edited(self, draft: Draft, inline: bool = False) -> Term:
        """The edits are in one place: the formula itself, or one definition.

        With `inline`, each name whose value has changed gives way to its definition.
        """
        definition = draft[0][0].definition
        body = definition.args[0] if definition else self.root
        for site, edit in draft:
            spine = [body]
            for n in site.path[:-1]:
                spine.append(spine[-1].args[n])
            body = edit.new
            for holder, n in zip(spine[::-1], site.path[::-1]):
                body = holder.with_args(*holder.args[:n], body, *holder.args[n + 1 :])
            self.work += len(spine) + 1
        if not definition:
            return body
        new = {definition: body if inline else definition.with_args(body)}
        for term in self._after[definition]:
            args = [new.get(arg, arg) for arg in term.args]
            new[term] = args[0] if inline and term.name else term.with_args(*args)
        self.work += len(new)
        return new[self.root]


def changes_of(draft: Draft) -> tuple[Change, ...]:
    return tuple([Change(site.term, edit.new, site.definition, site.span) for site, edit in draft])


def words_of(draft: Draft, spell: Spell) -> tuple[str, str]:
    """The slip, and what to do about it."""

    def said(template: str, site: Site, edit: Edit) -> str:
        return template.format(*map(spell, edit.quoted), old=spell(site.term), new=spell(edit.new))

    def where(site: Site) -> str:
        return f"in the definition of `{spell(site.definition)}`, " if site.definition else ""

    slips = dict.fromkeys(where(site) + said(edit.slip, site, edit) for site, edit in draft)
    helps = dict.fromkeys(said(edit.help, site, edit) for site, edit in draft)
    return "; ".join(slips), ", and ".join(helps)
