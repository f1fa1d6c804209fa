"""A derivative of something that never mentions its variable is zero, and is almost always a slip."""

from ..terms import DERIVATIVES, Diagnostic, Problem, Term, subterms


def unreached_warnings(problem: Problem) -> list[Diagnostic]:
    """One sweep serves every derivative: each term carries a bit for each variable that it mentions."""
    terms = list(subterms(*problem.values.values(), *(side for claim in problem.claims for side in claim.sides)))
    derivatives = [term for term in terms if term.op in DERIVATIVES and not term.fault]
    bits = {wrt: 1 << n for n, wrt in enumerate(dict.fromkeys(term.args[1] for term in derivatives))}
    mentions: dict[Term, int] = {}
    for term in terms if derivatives else ():
        mask = bits.get(term, 0)
        for arg in term.args:
            if below := mentions[arg]:
                mask = mask | below if mask else below
        mentions[term] = mask
    return [_warning(term) for term in derivatives if not mentions[term.args[0]] & bits[term.args[1]]]


def _warning(derivative: Term) -> Diagnostic:
    value, wrt = derivative.args[:2]
    subject = f"`{value.name}`" if value.name else "this expression"
    message = f"{subject} never mentions `{wrt.name}`, so its `{derivative.op}` is zero"
    help = f"only what is defined from the name `{wrt.name}` moves with it" if wrt.op == "named" else None
    return Diagnostic("unreached", message, derivative.span, help=help)
