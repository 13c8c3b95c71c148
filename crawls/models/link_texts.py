"""What a site's links call its pages. `crawls.articles.link_texts` writes it."""

from django.db import models

from crawls.models.keys import owner


class LinkText(models.Model):
    """It is no column of the page, since a page that is stored anew would lose it."""

    site = owner("Site", "link_texts")
    # That of the page.
    key = models.BigIntegerField()
    # One text a line.
    texts = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="one_link_text")]

    def __str__(self) -> str:
        return self.texts

    @classmethod
    def of_each_page(cls) -> models.Subquery:
        """For a query of pages. It is None for a page that has none."""
        rows = cls.objects.filter(site=models.OuterRef("site"), key=models.OuterRef("key"))
        return models.Subquery(rows.values("texts"))
