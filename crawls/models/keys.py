from typing import Any

from django.db import models


def owner(model: str, related_name: str, **kwargs: Any) -> Any:
    """A foreign key on a large table: it leads a composite index, and `removal` deletes its rows in batches."""
    return models.ForeignKey(
        model, models.DO_NOTHING, related_name=related_name, db_index=False, db_constraint=False, **kwargs
    )
