"""The endpoints with which staff tune the search. Each kind has the same five, which go through its screen's form."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.forms.models import model_to_dict
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Schema, Status
from ninja.errors import HttpError
from ninja.pagination import paginate
from pydantic import ConfigDict, create_model

from crawls.models import Site, SiteQuerySet
from search.staff.kinds import KINDS, Kind
from webcrawl.api.base import Id, Paged, answers, api, must_sign_in

_URL = (str, Field(description="The address of a stored page."))
# By kind, what its schemas are called, and their keys.
_KEYS: dict[str, tuple[str, dict[str, Any]]] = {
    "synonyms": ("Synonyms", {"words": (list[str], Field(description="Words that mean the same."))}),
    "pins": ("Pin", {"query": (str, Field()), "url": _URL}),
    "hidden-pages": ("HiddenPage", {"url": _URL}),
    "weights": ("Weight", {"site": (Id, Field()), "weight": (float, Field(description="From 0.1 to 10. 1 is usual."))}),
    "collections": ("Collection", {"name": (str, Field()), "sites": (list[Id], Field()), "position": (int, Field(0))}),
}


class _Strict(Schema):
    model_config = ConfigDict(extra="forbid")


def _sites_of_staff(request: HttpRequest) -> SiteQuerySet:
    must_sign_in(request)
    if not request.user.is_staff:
        raise PermissionDenied
    return Site.objects.visible_to(request.user)


def _values(row: Any, sites: SiteQuerySet) -> dict[str, Any]:
    values = model_to_dict(row)
    if "sites" in values:
        values["sites"] = list(sites.filter(collections=row).order_by("pk").values_list("pk", flat=True))
    return values


def _save(kind: Kind, sites: SiteQuerySet, row: Any, given: Schema) -> dict[str, Any]:
    present = _values(row, sites) if row else {}
    form = kind.form(sites, present | given.model_dump(exclude_unset=True), instance=row)
    if not form.is_valid():
        said = (f"{name}: {errors[0]}".removeprefix("__all__: ") for name, errors in form.errors.items())
        raise HttpError(400, " ".join(said))
    return _values(form.save(), sites)


def _add_endpoints(path: str, kind: Kind, name: str, keys: dict[str, Any]) -> None:
    new: Any = create_model(f"{name}In", __base__=_Strict, **keys)
    optional: dict[str, Any] = {key: (value_type, None) for key, (value_type, _field) in keys.items()}
    edit: Any = create_model(f"{name}Patch", __base__=_Strict, **optional)
    out: Any = create_model(f"{name}Out", __base__=Schema, id=(int, ...), **keys)
    things = path.replace("-", " ")

    def about(verb: str, description: str) -> dict[str, Any]:
        return {"operation_id": f"{verb}_{path}", "summary": f"{verb.title()} {things}", "description": description}

    def rows(request: HttpRequest) -> QuerySet[Any]:
        return kind.rows(_sites_of_staff(request))

    @api.get(f"/{path}", response=answers(list[out]), **about("list", f"List the {things}. It is for staff."))
    @paginate(Paged)
    def list_rows(request: HttpRequest) -> Any:
        sites = _sites_of_staff(request)
        return [_values(row, sites) for row in kind.rows(sites)]

    @api.post(f"/{path}", response=answers(out), **about("add", f"Add to the {things}. Searches use it at once."))
    def add_row(request: HttpRequest, given: new) -> Any:
        return _save(kind, _sites_of_staff(request), None, given)

    @api.get(f"/{path}/{{id}}", response=answers(out), **about("get", f"Get one of the {things}."))
    def get_row(request: HttpRequest, id: Id) -> Any:
        return _values(get_object_or_404(rows(request), pk=id), _sites_of_staff(request))

    @api.patch(f"/{path}/{{id}}", response=answers(out), **about("edit", "Change only the keys that are given."))
    def edit_row(request: HttpRequest, id: Id, given: edit) -> Any:
        return _save(kind, _sites_of_staff(request), get_object_or_404(rows(request), pk=id), given)

    @api.delete(f"/{path}/{{id}}", response=answers(None, 204), **about("delete", f"Delete one of the {things}."))
    def delete_row(request: HttpRequest, id: Id) -> Any:
        kind.delete(get_object_or_404(rows(request), pk=id), _sites_of_staff(request))
        return Status(204, None)


for _path, (_name, _keys) in _KEYS.items():
    _add_endpoints(_path, KINDS[_path], _name, _keys)
