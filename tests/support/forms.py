"""Sending a page's form as a browser would, hidden inputs and all."""

from bs4 import BeautifulSoup


def filled_in(html, holding):
    """The action and the values of the form that holds an element with this selector."""
    form = BeautifulSoup(html, "html.parser").select_one(f"form:has({holding})")
    values = {}
    for control in form.select("input[name], textarea[name], select[name]"):
        if control.name == "select":
            options = control.select("option[selected]")
            first = [] if control.has_attr("multiple") else control.select("option")[:1]
            sent = [option["value"] for option in options or first]
        elif control.get("type") == "checkbox":
            sent = [control.get("value", "on")] * control.has_attr("checked")
        elif control.get("type") == "submit":
            sent = []
        else:
            sent = [control.text.removeprefix("\n") if control.name == "textarea" else control.get("value", "")]
        values.setdefault(control["name"], []).extend(sent)
    return form.get("action"), values


def submit(client, response, holding, **changes):
    """Send the form of a page that was opened earlier."""
    action, values = filled_in(response.text, holding)
    return client.post(action or response.request["PATH_INFO"], values | changes, follow=True)


def save_options(client, site, **changes):
    return submit(client, client.get(f"/sites/{site.pk}/options/"), "[name=save]", save="", **changes)
