// Finding and pressing what shows more of a list: a "next" or "load more" control, a page number, or the scroll bar.

const SURE_LABEL = whole(WORDS.NEXT_PAGE, WORDS.LOAD_MORE);
const VAGUE_LABEL = whole(WORDS.NEXT, WORDS.MORE);
const DECORATION = new RegExp(WORDS.DECORATION, "g");
const NO_PAGER_NAME = new RegExp(WORDS.NO_PAGER_NAME, "i");
const PRESSABLE = "a,button,input,[onclick],[role=button]";
const LEAST_LIST_CHARS = 200;

const observed = new Map();
const observe = IntersectionObserver.prototype.observe;
IntersectionObserver.prototype.observe = function (target) {
  observed.set(target, this);
  return observe.call(this, target);
};
const { unobserve, disconnect } = IntersectionObserver.prototype;
IntersectionObserver.prototype.unobserve = function (target) {
  observed.delete(target);
  return unobserve.call(this, target);
};
IntersectionObserver.prototype.disconnect = function () {
  for (const [target, observer] of observed) if (observer === this) observed.delete(target);
  return disconnect.call(this);
};

const bareLabel = (label) => label.replace(DECORATION, "").trim() || label;
const isInPager = (control) => PAGER_NAME.test(namesAround(control, 3)) || /page/i.test(handlerOf(control));

function canBePressed(control) {
  const isDisabled = control.closest(":disabled,[disabled],[aria-disabled=true]") || /disabled/i.test(namesAround(control, 1));
  const isDecoy = NO_PAGER_NAME.test(namesAround(control, 3));
  const isTextField = control.localName === "input" && !["button", "submit", "image"].includes(control.type);
  return !isDisabled && !isDecoy && !isTextField && !isRealLink(control) && control.checkVisibility();
}

/** A vague label counts under a list, but not inside one of its rows, and not in a form that has steps. */
function standsUnderList(control) {
  const isPressable = control.matches(PRESSABLE) || lineOf(control, 1).some(handlesClicks);
  if (!isPressable || control.closest("form")?.querySelector("input[type=text],input:not([type]),textarea")) return false;
  const hasRows = (element) => {
    const { children } = element;
    return children.length >= 3 && children[1].localName === children[2].localName;
  };
  const isList = (element) => hasRows(element) || [...element.querySelectorAll("ul,ol,tbody,div")].some(hasRows);
  const before = lineOf(control, 2).flatMap((each) => [each.previousElementSibling, each.previousElementSibling?.previousElementSibling]);
  return !control.closest("li,tr,nav,header") && before.some((each) => each && isList(each));
}

/** Those that say "next" or "more" come first, and then those that have the number of the next page. */
function findPagers(nextNumber) {
  const [worded, numbered] = [new Set(), new Set()];
  const postsBackForNext = new RegExp(`Page\\$(?:Next|${nextNumber})\\b`);
  for (const element of select(`:not(${REAL_LINK})`)) {
    if (element.childElementCount > 1 || NO_CONTENT.has(element.localName) || isRealLink(element)) continue;
    if (element.firstElementChild?.childElementCount) continue;
    const label = bareLabel(labelOf(element));
    if (label.length > 30) continue;
    const control = element.closest(PRESSABLE) ?? element;
    if (control.textContent.length > 60) continue;
    const isArrow = label.length <= 1 && /(?:^|[\s_-]|pg|btn)next/i.test(namesOf(element));
    if (SURE_LABEL.test(label)) worded.add(control);
    else if ((VAGUE_LABEL.test(label) || isArrow) && (isInPager(control) || standsUnderList(control))) worded.add(control);
    else if (postsBackForNext.test(handlerOf(control))) numbered.add(control);
    else if (label === String(nextNumber) && isInPager(control)) numbered.add(control);
  }
  const usable = [...worded, ...numbered].filter(canBePressed);
  // A click on the innermost reaches the handlers of all.
  return usable.filter((control) => !usable.some((other) => other !== control && control.contains(other)));
}

let pagers = [];

/** For each control, a number that tells its list from others. */
crawler.findPagers = (nextNumber) => {
  pagers = findPagers(nextNumber);
  const hasList = (each) => each.textContent.slice(0, 5000).replace(/[\d\s第页]/g, "").length >= LEAST_LIST_CHARS;
  const lists = pagers.map((control) => lineOf(control, Infinity).find(hasList) ?? document.body);
  const keys = new Map([...new Set(lists)].map((list) => [list, hashOf(list.textContent)]));
  return lists.map((list) => keys.get(list));
};

crawler.press = (place) => {
  activity = "turning";
  wasFormStopped = false;
  renewPatience();
  pagers[place].dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true, view: window }));
};

crawler.wasFormStopped = () => wasFormStopped;

crawler.watchesScrolling = () => Boolean(observed.size || listeners.scroll.size || window.onscroll || document.onscroll);

crawler.scrollToEnd = async () => {
  activity = "turning";
  renewPatience();
  const boxes = [...listeners.scroll].filter((each) => each instanceof Element && each.isConnected);
  for (const box of new Set([document.scrollingElement ?? document.body, ...boxes])) {
    const before = box.scrollTop;
    box.scrollTo({ top: box.scrollHeight, behavior: "instant" });
    // A list that does not fill the window cannot be scrolled.
    if (box.scrollTop === before) (boxes.includes(box) ? box : document).dispatchEvent(new Event("scroll", { bubbles: true }));
  }
  // An observer reports a mark that stays in view only if it is asked anew.
  for (const [target, observer] of observed) {
    unobserve.call(observer, target);
    if (target.isConnected) observe.call(observer, target);
    else observed.delete(target);
  }
  await nextFrame();
  await nextFrame();
};
