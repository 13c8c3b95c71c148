"""The job that a child does for one answer."""

from collections.abc import Sequence
from typing import Any

from crawls.web import extract, harvest, memos
from crawls.web.links import LinkPolicy
from crawls.web.readings import Memo, Reading, Source
from crawls.web.rules import Rule


def read(source: Source, policy: LinkPolicy, rules: Sequence[Rule], trail: dict[str, Any], memo: Memo) -> Reading:
    return memos.noted(harvest.read(source, policy, rules, trail) if rules else extract.read(source, policy), memo)
