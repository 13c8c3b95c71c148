"""The consumers of changes, and what each has still to take. `crawls.changes.consumers` works with them."""

from django.db import models
from django.db.models.functions import Now


class Consumer(models.Model):
    """One that has subscribed to changes. The index needs no row, because it always gets them."""

    name = models.CharField(max_length=50, primary_key=True)

    def __str__(self) -> str:
        return self.name


class ChangedPage(models.Model):
    """Tells a consumer to look at a page again, whether it was written or deleted."""

    page_id = models.BigIntegerField()
    # The name of the consumer that the row waits for. It is empty until the change has been handed out.
    consumer = models.CharField(max_length=50, blank=True, default="", db_default="", db_index=True)
    # True if the live index does not wait for this row. Programs count the other rows to see whether it has caught up.
    applied = models.BooleanField(default=False, db_index=True)
    changed_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"page {self.page_id}"
