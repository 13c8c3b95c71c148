// Keeps the element that has data-live up to date. It edits what is there, and leaves alone what someone is using.
const live = document.querySelector("[data-live]");
const CONTROLS = "button, a.button";
let isBehind = false;

const isSelected = (node) => !getSelection().isCollapsed && getSelection().containsNode(node, true);
const isInUse = (node) => isSelected(node) || (node.nodeType === Node.ELEMENT_NODE && node.contains(document.activeElement));
const isSameThing = (one, other) => one.nodeName === other.nodeName && (one.id ?? "") === (other.id ?? "");

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data === fresh.data) return;
    if (isSelected(old)) isBehind = true;
    else old.data = fresh.data;
    return;
  }
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  updateChildren(old, fresh);
}

function updateChildren(old, fresh) {
  const left = [...old.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const place = left.findIndex((each) => isSameThing(each, child));
    return [place < 0 ? null : left.splice(place, 1)[0], child];
  });
  // Adding or removing anything above or beside a button would slide another under the pointer.
  // A touch screen has no pointer, and leaves :hover on what was last tapped.
  const isPointedAt = matchMedia("(hover: hover)").matches && old.querySelector(`:is(${CONTROLS}):hover`);
  let before = null;
  for (const [kept, child] of pairs) {
    const node = kept ?? child.cloneNode(true);
    if (kept) update(kept, child);
    const isInPlace = kept && (!before || before.compareDocumentPosition(kept) & Node.DOCUMENT_POSITION_FOLLOWING);
    if (!isInPlace && (isPointedAt || (kept && isInUse(kept)))) {
      isBehind = true;
      continue;
    }
    if (!isInPlace) old.insertBefore(node, before ? before.nextSibling : old.firstChild);
    before = node;
  }
  for (const outdated of left) {
    if (isPointedAt || isInUse(outdated)) {
      isBehind = true;
      if (outdated.matches?.(CONTROLS)) outdated.setAttribute("aria-disabled", "true");
    } else {
      outdated.remove();
    }
  }
}

async function follow(address) {
  let fresh = live;
  while (fresh.dataset.live || isBehind) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (fresh.dataset.live) {
      const answer = await fetch(address, { headers: { "HX-Request": "true" } }).catch(() => null);
      if (answer?.redirected || answer?.status === 404) return location.reload();
      if (!answer?.ok) continue;
      fresh = new DOMParser().parseFromString(await answer.text(), "text/html").body.firstElementChild;
    }
    isBehind = false;
    update(live, fresh);
  }
}

live?.addEventListener("click", (event) => event.target.closest("[aria-disabled]") && event.preventDefault());
if (live) follow(live.dataset.live);
