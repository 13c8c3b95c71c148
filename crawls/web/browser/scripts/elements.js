// What the other scripts ask about the page's elements. All of them share one scope, with `crawler` and `WORDS`.

// Old pages put their own in the place of these.
const { Response, FileReader, Promise, Map, Set, URL, Event, Node } = window;

const closedRoots = new WeakMap();
let hasShadows = false;
const attachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  closedRoots.set(this, root);
  hasShadows = true;
  return root;
};
const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);

const listeners = { click: new WeakSet(), scroll: new Set() };
const addEventListener = EventTarget.prototype.addEventListener;
EventTarget.prototype.addEventListener = function (type, ...rest) {
  if (type === "click" || type === "scroll") listeners[type].add(this ?? window);
  return addEventListener.call(this ?? window, type, ...rest);
};
const listen = (target, type, handler) => addEventListener.call(target, type, handler, true);
const handlesClicks = (target) => Boolean(target.onclick) || listeners.click.has(target);

/** The elements that match, with those in shadow trees. */
function select(selector, root = document.body) {
  const found = [...(root?.querySelectorAll(selector) ?? [])];
  if (!hasShadows) return found;
  const shadows = [...(root?.querySelectorAll("*") ?? [])].map(shadowOf).filter(Boolean);
  return found.concat(...shadows.map((shadow) => select(selector, shadow)));
}

/** The nodes that are shown inside this one. */
function shownChildren(node) {
  if (node.localName === "slot" && node.assignedNodes().length) return node.assignedNodes();
  return (shadowOf(node) ?? node).childNodes;
}

const parentOf = (node) => node.parentElement ?? node.parentNode?.host;

/** The element itself, and up to `levels` of its ancestors below the body. */
function lineOf(element, levels) {
  const line = [];
  for (let each = element; each && each !== document.body && line.length <= levels; each = parentOf(each)) {
    line.push(each);
  }
  return line;
}

const namesOf = (element) => `${element.getAttribute("class") ?? ""} ${element.getAttribute("id") ?? ""}`;
const namesAround = (element, levels) => lineOf(element, levels).map(namesOf).join(" ");
const handlerOf = (element) => `${element.getAttribute("onclick") ?? ""} ${element.getAttribute("href") ?? ""}`;
const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const whole = (...patterns) => new RegExp(`^(?:${patterns.join("|")})$`, "i");

const REAL_LINK = "a[href]:not([href=''],[href^='#'],[href^='javascript:' i])";

/** A link that the crawler follows by itself. Unlike `REAL_LINK`, this knows routes too. */
function isRealLink(element) {
  const href = element.localName === "a" ? (element.getAttribute("href") ?? "").trim() : "";
  return href !== "" && !/^javascript:|^#(?![/!]+\w)/i.test(href);
}

function labelOf(element) {
  const text = element.localName === "input" ? element.value : element.textContent;
  const named = (name) => element.getAttribute(name) ?? "";
  return oneLine(text.trim() || named("aria-label") || named("title") || named("alt"));
}

function clickOn(element) {
  element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true, view: window }));
}

function hashOf(text) {
  let [low, high] = [0x811c9dc5, 7];
  for (let place = 0; place < text.length; place++) {
    low = Math.imul(low ^ text.charCodeAt(place), 0x01000193);
    high = (Math.imul(high, 31) + (low >>> 11)) & 0xfffff;
  }
  return high * 2 ** 32 + (low >>> 0);
}

/** For shadow trees that the parser has made, which no script is told of. */
crawler.expectShadows = () => void (hasShadows = true);
