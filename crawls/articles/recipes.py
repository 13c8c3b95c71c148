"""What a site's articles are found with: its selectors, and its template as far as that is known."""

from crawls.models import Site, Template
from crawls.options import Options
from crawls.web.types import Recipe

# Those that `of` reads.
OPTIONS = {"article_selector", "headline_selector", "date_selector", "leave_out", "ignore_changes"}


def of(site: Site, options: Options | None = None) -> Recipe:
    """With the site's saved options, unless others are to be tried."""
    options = options or Options.load(site.saved_options)
    lines = Template.objects.filter(site=site.pk).values_list("lines", flat=True).first() if site.pk else None
    return Recipe(
        article=options.article_selector,
        headline=options.headline_selector,
        published=options.date_selector,
        leave_out=tuple(options.leave_out),
        ignored_parts=tuple(options.ignore_changes),
        template=frozenset(lines or ()),
    )
