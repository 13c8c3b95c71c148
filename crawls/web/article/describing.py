"""From what was found in a page to the `Article` that is stored."""

from collections import defaultdict, deque

from crawls.web import urls
from crawls.web.article import digests, links, run_together, template
from crawls.web.article.finding import Finding, Head
from crawls.web.article.outline import HEADINGS, Box, Outline, line_of
from crawls.web.markup import metadata
from crawls.web.types import DEFINITION, Article, Recipe, Section

MOST_ATTACHMENTS = 1000
MOST_SECTIONS = 5000
_LONGEST_TERM = 200
_WITH_TERMS = ("dl", "details")
# The question of a folded answer counts as a term too.
_TERMS = "dt[id], summary[id], details[id] > summary:not([id])"
_PERMALINK_SIGNS = "¶#🔗 "


def of_page(found: Finding, watched: Finding, head: Head, html: str, puredata: str, recipe: Recipe) -> Article:
    """`watched` is what was found in the page without the parts that its site ignores."""
    text = "\n".join(found.texts)
    lines = [found.outline.lines[number] for number in found.lines]
    attachments = [url for line in lines if line.links for url in links.attachments(line, head.base, head.encoding)]
    return Article(
        headline=found.headline,
        text=text,
        sections=_sections(found),
        attachments=list(dict.fromkeys(attachments))[:MOST_ATTACHMENTS],
        listing=found.is_listing,
        published=found.published,
        run_together=run_together.halves(html, puredata),
        digest=digests.of(watched),
        recipe=recipe.key,
        template_digest=template.digest_of_part(recipe.template, head.title, puredata) if found.used_template else 0,
    )


def of_file(title: str, puredata: str, headings: list[str], recipe: Recipe) -> Article:
    """A document or a plain text is all its own."""
    sections = []
    start = 0
    wanted = set(headings)
    for line in puredata.split("\n") if wanted else ():
        if line in wanted:
            sections.append(Section(heading=line, anchor="", level=1, start=start))
        start += len(line) + 1
    published = metadata.written_date(puredata)
    digest = urls.digest(f"{title}\n{puredata}")
    return Article(title, puredata, sections[:MOST_SECTIONS], [], False, published, "", digest, recipe.key, 0)


def _sections(found: Finding) -> list[Section]:
    sections = []
    start = 0
    anchors_of_terms = _anchors_of_terms(found.outline)
    for number in found.lines:
        line = found.outline.lines[number]
        if line.box.tag in HEADINGS and line.box.start == number:
            heading = line.text.rstrip(_PERMALINK_SIGNS) if line.links else line.text
            sections.append(Section(heading=heading, anchor=_anchor(line.box), level=int(line.box.tag[1]), start=start))
        elif line.box.tag in _WITH_TERMS and (anchors := anchors_of_terms.get(line.text)):
            term = (line.text.rstrip(_PERMALINK_SIGNS) if line.links else line.text)[:_LONGEST_TERM]
            sections.append(Section(heading=term, anchor=anchors.popleft(), level=DEFINITION, start=start))
        start += len(line.text) + 1
    return sections[:MOST_SECTIONS]


def _anchors_of_terms(outline: Outline) -> dict[str, deque[str]]:
    """By the text of each term, in the order of the page. Several classes can each define a `close()`."""
    anchors: dict[str, deque[str]] = defaultdict(deque)
    for term in outline.boxes[0].node.css(_TERMS) if outline.boxes else ():
        named = term if "id" in term.attrs else term.parent or term
        anchors[line_of(term.text())].append(named.attrs.sget("id"))
    return anchors


def _anchor(heading: Box) -> str:
    """The id of the heading, of a box that starts with it, or of something in it or just before it."""
    box: Box | None = heading
    while box and box.start == heading.start:
        if anchor := box.node.attrs.get("id"):
            return anchor
        box = box.parent
    target = heading.node.css_first("[id],a[name]")
    before = heading.node.prev
    while target is None and before is not None and not before.text().strip("\f\n\t \ufdd0"):
        target = before if before.tag in ("a", "span") else None
        before = before.prev
    return (target.attrs.get("id") or target.attrs.get("name") or "") if target is not None else ""
