// Keeps the browser on its page. Wherever the page wants to go is noted instead, and no form is submitted.

// "loading", "turning" or "opening rows".
let activity = "loading";
let destinations = [];
let wasFormStopped = false;

function noteDestination(url) {
  try {
    if (url) destinations.push(new URL(url, document.baseURI).href);
  } catch {
    // It is no address.
  }
}

listen(window.navigation ?? window, "navigate", (event) => {
  const { url, sameDocument } = event.destination;
  const isReload = activity === "loading" && !sameDocument && url === location.href;
  const isRouting = activity !== "opening rows" && sameDocument;
  // Only a post-back that `submit` has let through has form data.
  if (isReload || isRouting || event.formData) return;
  noteDestination(url);
  event.preventDefault();
});

for (const name of ["pushState", "replaceState"]) {
  const change = History.prototype[name];
  History.prototype[name] = function (state, unused, url) {
    if (activity !== "opening rows") return change.call(this, state, unused, url);
    noteDestination(url);
    // The error keeps the row's handler from going on to replace the list.
    throw new DOMException("The crawler stays on this page.", "SecurityError");
  };
}

window.open = (url) => {
  if (activity !== "loading") noteDestination(url);
  // Pages open a blank window first, to get past pop-up blockers, and then give it an address.
  const place = { assign: noteDestination, replace: noteDestination, set href(to) { noteDestination(to); } };
  return { focus() {}, close() {}, get location() { return place; }, set location(to) { noteDestination(to); } };
};

const click = HTMLElement.prototype.click;
HTMLAnchorElement.prototype.click = function () {
  const opensElsewhere = isRealLink(this) && (this.target || this.hasAttribute("download"));
  if (!opensElsewhere) click.call(this);
  else if (activity !== "loading") noteDestination(this.href);
};

listen(window, "submit", (event) => {
  event.preventDefault();
  event.stopImmediatePropagation();
  wasFormStopped = true;
});

const submit = HTMLFormElement.prototype.submit;
HTMLFormElement.prototype.submit = function () {
  const event = ["__EVENTTARGET", "__EVENTARGUMENT"].map((name) => this.elements[name]?.value ?? "");
  const opensRow = activity === "opening rows" && /select|view|open|detail|title/i.test(event[0].split("$").pop() + event[1]);
  if (event[0] && (activity === "turning" || opensRow)) submit.call(this);
  else wasFormStopped = true;
};

crawler.takeDestinations = () => destinations.splice(0);
crawler.wantsToLeave = () => destinations.length > 0;
