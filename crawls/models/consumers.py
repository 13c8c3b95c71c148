"""What the consumers of changes have still to take."""

from django.db import models
from django.db.models.functions import Now


class ChangedPage(models.Model):
    """Tells the index to look at a page again, whether it was written or deleted."""

    page_id = models.BigIntegerField()
    # The live index has it, but one that is being rebuilt may not.
    applied = models.BooleanField(default=False, db_index=True)
    changed_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"page {self.page_id}"
