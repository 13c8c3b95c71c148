"""The job that a child does for one answer."""

from collections.abc import Sequence
from typing import Any

from crawls.web.links import LinkPolicy
from crawls.web.read import extract, memos
from crawls.web.scrape import apply
from crawls.web.scrape.rules import Rule
from crawls.web.types import Memo, Reading, Source


def read(source: Source, policy: LinkPolicy, rules: Sequence[Rule], trail: dict[str, Any], memo: Memo) -> Reading:
    return memos.noted(apply.read(source, policy, rules, trail) if rules else extract.read(source, policy), memo)
