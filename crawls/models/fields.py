from typing import Any

from django.db import models


class ExactJSONField(models.JSONField):
    """Text on MySQL, whose JSON type changes the last digit of long floats and cannot sort rows with large values."""

    def db_type(self, connection: Any) -> str | None:
        return "longtext" if connection.vendor == "mysql" else super().db_type(connection)
