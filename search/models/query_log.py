"""What visitors looked for and opened. Nothing here tells who did, from where, or at what time of the day."""

from django.db import models


class LoggedQuery(models.Model):
    # A random number, which a search has before its row is written.
    id = models.BigIntegerField(primary_key=True)
    day = models.DateField()
    text = models.CharField(max_length=200)
    # The same for queries that differ only in case, width or spacing.
    key = models.BigIntegerField()
    # Whether a page matched all of it, or of its correction.
    has_found = models.BooleanField()
    was_opened = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["day", "key", "has_found", "was_opened"], name="queries_by_day")]

    def __str__(self) -> str:
        return self.text


class Opening(models.Model):
    query = models.ForeignKey(LoggedQuery, models.CASCADE, related_name="openings")
    # No foreign key: pages come and go.
    page_id = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["query", "page_id"], name="one_opening")]

    def __str__(self) -> str:
        return f"page {self.page_id}"
