from dataclasses import dataclass, field
from typing import Any

from crawls.models import Change, Page, Site
from crawls.sites.mends import Mend
from crawls.web.reasons import joined
from crawls.wording import reasons

# Besides the outcomes of visits.
NO_SITE, NO_CRAWL, NOT_LINKED, DELETED, HIDDEN, QUEUED = (
    "no_site",
    "no_crawl",
    "not_linked",
    "deleted",
    "hidden",
    "queued",
)


@dataclass
class Explanation:
    url: str
    outcome: str
    message: str
    site: Site | None = None
    page: Page | None = None
    # The links that led to it, from a start URL on.
    path: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    removal: Change | None = None
    mends: list[Mend] = field(default_factory=list)
    # The address that it redirects to, or is a duplicate of.
    leads_to: str = ""
    # The query's excluded words that it has, and the names of the filters that it fails.
    excluded: list[str] = field(default_factory=list)
    filtered_by: list[str] = field(default_factory=list)
    # Its place among the results, counted from 1.
    rank: int | None = None

    @property
    def is_searchable(self) -> bool:
        return self.page is not None and self.outcome != HIDDEN

    def add(self, *sentences: str) -> None:
        self.message = joined(self.message, *sentences)

    def as_json(self) -> dict[str, Any]:
        return {
            "url": self.url,
            "outcome": self.outcome,
            "message": reasons.with_flags(self.message),
            "path": self.path,
            "site": self.site and self.site.name,
            "searchable": self.is_searchable,
            "lacks": self.lacks,
            "excluded": self.excluded,
            "filtered_by": self.filtered_by,
            "rank": self.rank,
            "mends": [
                {"label": each.label, "command": each.command(self.site, self.url)} for each in self.mends if self.site
            ],
        }
