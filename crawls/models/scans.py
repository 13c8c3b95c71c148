"""Scanned files and pictures, and the text that was recognised in them. `crawls.scans` writes these."""

from django.db import models
from django.db.models.functions import Now

from crawls.models.keys import owner
from crawls.models.reason_codes import ReasonCodeField


class Scan(models.Model):
    """It outlasts its file's bytes, so that the same file is never recognised twice."""

    BETWEEN_PAGES = "\f"

    site = owner("Site", "scans")
    # These two are as in crawls.web.types.ScanFile.
    key = models.BigIntegerField()
    digest = models.BigIntegerField()
    # Of the page that first brought it. Other pages may show it too.
    page_key = models.BigIntegerField()
    pages = models.PositiveIntegerField()
    pages_left = models.PositiveIntegerField(db_index=True)
    # No other worker takes it before then, by the database's clock.
    due_at = models.DateTimeField(db_default=Now())
    url = models.TextField()
    leaves = models.JSONField(default=list)
    problem = models.TextField(blank=True)
    problem_code = ReasonCodeField(of="problem")
    # Of the pages that are done, each followed by BETWEEN_PAGES.
    text = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="one_scan")]
        indexes = [models.Index(fields=["site", "digest"], name="scans_by_digest")]

    def __str__(self) -> str:
        return self.url


class ScanPart(models.Model):
    """A piece of a file that waits to be recognised. A whole file would be too large for one statement."""

    scan = models.ForeignKey(Scan, models.DO_NOTHING, related_name="parts", db_constraint=False)
    number = models.PositiveIntegerField()
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"part {self.number} of {self.scan_id}"
