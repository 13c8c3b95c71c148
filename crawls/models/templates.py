"""What is known of each site's template, and how far its articles have been brought up to date with that."""

from django.db import models

from crawls.models.sites import Site


class TemplateQuerySet(models.QuerySet["Template"]):
    def mark_due(self, site_id: int, checks_all: bool = False) -> None:
        """The site's pages or selectors have changed. With `checks_all`, some were read under an earlier template."""
        rows = self.filter(site=site_id)
        rows.update(is_due=True, checked_to=None, round=models.F("round") + 1)
        if checks_all:
            rows.update(checks_all=True)


class Template(models.Model):
    """A site that has no row yet is due. `crawls.articles.refreshing` does the work."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="template")
    # The ARTICLE_VERSION of the last finished round.
    version = models.PositiveIntegerField(default=0)
    is_due = models.BooleanField(default=True)
    # It counts how often the site has become due, so that work for an earlier round can be told and dropped.
    round = models.PositiveIntegerField(default=0)
    # The id of the last page that this round has checked. It is None until the round has learnt the template.
    checked_to = models.BigIntegerField(null=True)
    # Unless this is set, a round checks only the pages that have another recipe.
    checks_all = models.BooleanField(default=True)
    lines = models.JSONField(default=list)

    objects = TemplateQuerySet.as_manager()

    def __str__(self) -> str:
        return f"template of site {self.site_id}"
