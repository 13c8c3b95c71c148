from django.db import models


class IndexState(models.Model):
    """The one row that says where this database's index is."""

    # The id of the data folder that holds it.
    home = models.CharField(max_length=32, blank=True)
    # The back end's names for the index that answers searches, and for one that is being built.
    live = models.CharField(max_length=50, blank=True)
    building = models.CharField(max_length=50, blank=True)
    # When the indexer last found the live index damaged.
    damaged_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.live

    @property
    def is_damaged(self) -> bool:
        """Whether the last index was damaged, and no other has replaced it yet."""
        return self.damaged_at is not None and not self.live

    @classmethod
    def read(cls) -> "IndexState":
        return cls.objects.get_or_create(pk=1)[0]
