"""Version 1's calls into `crawls.web` that took a trail as a dictionary. They import no Django, for a child's sake."""

from collections.abc import Sequence
from typing import Any

from crawls.web import read_step
from crawls.web.links import LinkPolicy
from crawls.web.read_step import ReadJob
from crawls.web.scrape.rules import Rule
from crawls.web.trail import Trail
from crawls.web.traps import TrapCheck
from crawls.web.types import Memo, Reading, Source


def read(source: Source, policy: LinkPolicy, rules: Sequence[Rule], trail: dict[str, Any], memo: Memo) -> Reading:
    # Its caller dealt with second requests and sitemaps.
    of_a_page = Trail.load(trail)._replace(lookup=None, sitemap=False)
    return read_step.read_page(ReadJob(source, policy, rules, of_a_page, memo))


def read_with_rules(source: Source, policy: LinkPolicy, all_rules: Sequence[Rule], trail: dict[str, Any]) -> Reading:
    return read(source, policy, all_rules, trail, Memo())


def essence(trail: dict[str, Any] | None) -> object:
    rule, walk, values = Trail.load(trail).reading_inputs
    return rule, list(walk) if walk else None, values


class Step:
    def __init__(self, url: str, trail: dict[str, Any], skeleton: int, digest: int) -> None:
        self._check = TrapCheck(url, Trail.load(trail), skeleton, digest)

    def to(self, url: str) -> tuple[dict[str, Any], str]:
        trail, cut = self._check.follow(url)
        return trail.dump() or {}, cut
