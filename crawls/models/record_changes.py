from django.db import models
from django.utils import timezone

from crawls.models.content import Change
from crawls.models.keys import owner
from crawls.models.reason_codes import ReasonCodeField


class RecordChange(models.Model):
    """As a Change, for a record. Once applied, `content` is the record as it was; until then, as it would be."""

    site = owner("Site", "record_changes")
    crawl = owner("Crawl", "record_changes")
    kind = models.CharField(max_length=10, choices=Change.Kind)
    state = models.CharField(max_length=10, choices=Change.State, default=Change.State.PENDING)
    group = models.BigIntegerField(default=0)
    at = models.DateTimeField(default=timezone.now)
    # No foreign key: a removed record keeps its id here, and comes back under it.
    record_id = models.BigIntegerField()
    record_kind = models.CharField(max_length=50)
    key = models.BigIntegerField()
    page_key = models.BigIntegerField()
    page_digest = models.BigIntegerField()
    url = models.TextField()
    title = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    reason_code = ReasonCodeField(of="reason")
    content = models.BinaryField(default=b"")

    class Meta:
        # Each has every column that its lookup names. With no statistics, SQLite would else take another, and scan.
        indexes = [
            models.Index(fields=["site", "state", "key", "kind"], name="record_changes_by_key"),
            models.Index(fields=["site", "state", "page_key", "kind"], name="record_changes_by_page"),
            models.Index(fields=["site", "state", "page_digest"], name="record_changes_by_digest"),
            models.Index(fields=["site", "state", "record_id", "kind"], name="record_changes_by_record"),
            models.Index(fields=["site", "state", "kind"], name="record_changes_to_apply"),
            models.Index(fields=["state", "at"], name="record_changes_by_age"),
        ]

    def __str__(self) -> str:
        return f"{self.kind}: {self.title}"
