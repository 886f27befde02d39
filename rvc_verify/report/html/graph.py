"""Dependency graphs in the paper's own numbering: claim by claim, and for a long paper result by result."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from textwrap import shorten
from typing import Literal

from markupsafe import Markup

from rvc_verify.report import words
from rvc_verify.report.html.diagram import HEIGHT, WIDTH, Edge, diagram, reachable
from rvc_verify.report.prose import in_unicode
from rvc_verify.report.schema import Claim

Claims = Mapping[str, Claim]
# Beyond these nobody could read a graph, and its layout takes more than linear time.
MAX_BOXES, MAX_ARROWS = 120, 400
TOO_LARGE = Markup('<p class="soft">There are too many to draw. Each card lists what its proof uses.</p>')


def is_too_large(arrows: Collection[Edge]) -> bool:
    return len(arrows) > MAX_ARROWS or len({name for arrow in arrows for name in arrow}) > MAX_BOXES


def without_loops(pairs: Iterable[Edge], kind: str, edges: dict[Edge, str]) -> dict[Edge, str]:
    """Uses alone never form a loop, but repairs and the merging of claims can close one."""
    for source, target in dict.fromkeys(pairs):
        if source not in reachable(edges, target):
            edges.setdefault((source, target), kind)
    return edges


def essential(pairs: Iterable[Edge]) -> dict[Edge, str]:
    """The uses that no longer path implies."""
    edges = without_loops(pairs, "use", {})
    for edge in list(edges):
        if edge[1] in reachable({other: kind for other, kind in edges.items() if other != edge}, edge[0]):
            del edges[edge]
    return edges


def clipped(label: str, width: int) -> str:
    short = shorten(label, width, placeholder="…")
    return short if len(short) > width // 2 or len(label) <= width else label[: width - 1] + "…"


def label(claim: Claim) -> str:
    return words.heading(claim).partition(", ")[0]


def box(claim: Claim, style: str, detail: str, state: str, title: str) -> Markup:
    """A box that stands for a finding leads to that finding."""
    target = f"{'finding' if claim['finding'] and 'outside' not in style else 'claim'}-{claim['id']}"
    name, detail = clipped(in_unicode(label(claim)), 21), clipped(in_unicode(detail), 27)
    return Markup(
        '<a href="#{}" class="{}"><title>{}</title><rect width="{}" height="{}" rx="4"/>'
        '<text class="name" x="7" y="14">{}</text><text x="7" y="26" font-size="9.5">{}</text>'
        '<text class="state" x="7" y="38">{}</text></a>'
    ).format(target, style, in_unicode(title), WIDTH, HEIGHT, name, detail, state)


def claim_box(claim: Claim, outside: bool) -> Markup:
    state = f"{words.BADGES[claim['verdict']][0]} {words.verdict(claim)}"
    if outside and not words.is_proved_under(claim):  # a box has no room for both
        state += ", elsewhere"
    detail = words.heading(claim).partition(", ")[2]
    return box(claim, claim["verdict"] + " outside" * outside, detail, state, words.heading(claim))


def group_box(group: Sequence[Claim], paper: str) -> Markup:
    counts = Counter(claim["verdict"] for claim in group)
    verdicts = [verdict for verdict in words.VERDICTS if counts[verdict]]
    tally = Markup('<tspan class="{}">{}{}</tspan>')
    state = Markup("\u2003").join(tally.format(v, words.VERDICTS[v][0], counts[v]) for v in verdicts)
    found = sum(bool(claim["finding"]) for claim in group)
    detail = words.counted(len(group), "claim") + f", {words.counted(found, 'finding')}" * bool(found)
    if not found and (under := sum(map(words.is_proved_under, group))):
        detail = f"{under} of {len(group)} under definitions"
    first = min(group, key=lambda claim: (bool(paper) or not claim["finding"], claim["source"] != label(claim)))
    title = words.verdicts_counted(group)
    return box(first, "outside" if paper else "flagged" if found else "group", paper or detail, state, title)


def by_claim(names: Iterable[str], claims: Claims) -> Markup | None:
    """These claims, and those elsewhere that they use or repair."""
    inside = {name: claims[name] for name in names if name in claims}

    def pairs(key: Literal["uses", "repairs"]) -> list[Edge]:
        return [(other, name) for name, claim in inside.items() for other in claim[key] if other in claims]

    if is_too_large(pairs("repairs") + pairs("uses")):
        return TOO_LARGE
    edges = without_loops(pairs("repairs"), "repair", essential(pairs("uses")))
    shown = dict.fromkeys([*inside, *(source for source, _ in edges)])
    return diagram({name: claim_box(claims[name], name not in inside) for name in shown}, edges)


def by_result(names: Iterable[str], claims: Claims, papers: Mapping[str, str]) -> Markup | None:
    """One box for all the claims of one paper whose source begins alike, as "Lemma 2, ..." does."""
    claims = {name: claim for name, claim in claims.items() if not words.is_definition(claim)}
    inside = {name: claims[name] for name in names if name in claims}
    used = [(other, name) for name, claim in inside.items() for other in claim["uses"] if other in claims]
    keys = {name: f"{name in inside} {label(claims[name])}" for name in (*inside, *(other for other, _ in used))}
    groups: dict[str, list[Claim]] = {}
    for name, key in keys.items():
        groups.setdefault(key, []).append(claims[name])
    # Where two results use each other's parts, the direction of more uses is the one drawn.
    arrows = Counter((keys[a], keys[b]) for a, b in used if keys[a] != keys[b])
    if is_too_large(arrows):
        return TOO_LARGE
    edges = essential(arrow for arrow, _ in arrows.most_common())
    boxes = {
        key: group_box(group, "" if group[0]["id"] in inside else papers.get(group[0]["id"], "bundled"))
        for key, group in groups.items()
    }
    return diagram(boxes, edges)
