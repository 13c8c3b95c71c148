// Keeps the browser on its page. Wherever the page wants to go is noted instead, and no form is submitted.

// "loading", "turning" or "opening rows".
let activity = "loading";
let destinations = [];
let wasFormStopped = false;
// A press may post back once. Scrolling may not.
let isPressFresh = false;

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
  const place = {
    assign: noteDestination,
    replace: noteDestination,
    set href(to) {
      noteDestination(to);
    },
  };
  return {
    focus() {},
    close() {},
    get location() {
      return place;
    },
    set location(to) {
      noteDestination(to);
    },
  };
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

/** Only ASP.NET's commands for showing a row. Its others change or delete it. */
function showsRow(target, argument) {
  if (argument) return /^(?:select|view|open|detail)\w*\$/i.test(argument);
  const words = target.split("$").pop().replace(/[A-Z]/g, " $&");
  return /(?:^|[ _])(?:select|view|open|detail|title)/i.test(words);
}

const submit = HTMLFormElement.prototype.submit;
HTMLFormElement.prototype.submit = function () {
  const [target, argument] = ["__EVENTTARGET", "__EVENTARGUMENT"].map((name) => this.elements[name]?.value ?? "");
  const isAllowed = activity === "opening rows" ? showsRow(target, argument) : activity === "turning" && isPressFresh;
  isPressFresh = false;
  if (target && isAllowed) submit.call(this);
  else wasFormStopped = true;
};

crawler.takeDestinations = () => destinations.splice(0);
crawler.wantsToLeave = () => destinations.length > 0;
