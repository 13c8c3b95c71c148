// Finding and pressing what shows more of a list: a "next" or "load more" control, a page number, or the scroll bar.

const SURE_LABEL = whole(WORDS.NEXT_PAGE, WORDS.LOAD_MORE);
const VAGUE_LABEL = whole(WORDS.NEXT, WORDS.MORE);
const DECORATION = new RegExp(WORDS.DECORATION, "g");
const NO_PAGER_NAME = new RegExp(WORDS.NO_PAGER_NAME, "i");
const ARROW_NAME = new RegExp(WORDS.ARROW_NAME, "i");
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
const isInPager = (control) =>
  PAGER_NAME.test(namesAround(control, 3)) ||
  /page/i.test(handlerOf(control)) ||
  [...control.parentNode.childNodes].some((each) => /共\s*\d+\s*[页頁]/.test(each.data ?? ""));

function canBePressed(control) {
  const isDisabled =
    control.closest(":disabled,[disabled],[aria-disabled=true]") || /disabled/i.test(namesAround(control, 1));
  const isDecoy = NO_PAGER_NAME.test(namesAround(control, 3));
  const isTextField = control.localName === "input" && !["button", "submit", "image"].includes(control.type);
  if (isDisabled || isDecoy || isTextField || isRealLink(control)) return false;
  return control.checkVisibility() && !sendsAnswers(control);
}

/** The nearest ancestor that holds more than the pager. */
function listAround(control) {
  const hasList = (each) => each.textContent.slice(0, 5000).replace(/[\d\s第页]/g, "").length >= LEAST_LIST_CHARS;
  return lineOf(control, Infinity).find(hasList) ?? document.body;
}

/** A questionnaire has a "next page" too. */
function sendsAnswers(control) {
  if (handlerOf(control).includes("Page$") || PAGER_NAME.test(namesAround(control, 3))) return false;
  const form = control.closest("form");
  // On an ASP.NET page, the form is the whole page.
  const around = form && !form.elements.__VIEWSTATE ? form : listAround(control);
  const textFields = around.querySelectorAll("input[type=text],input:not([type])").length;
  const hasQuestions = textFields > 2 || around.querySelector("textarea,input[type=radio]");
  const isItem = (each) => !each.closest("nav,header,footer") && !each.querySelector("input,textarea,select");
  return Boolean(hasQuestions) && [...around.querySelectorAll(`tr,li,${REAL_LINK}`)].filter(isItem).length < 5;
}

/** A menu of page numbers, which stands on the page before the next. */
function isPageMenu(element, nextNumber) {
  if (element.localName !== "select" || !/[页頁]|page/i.test(element.parentNode.textContent)) return false;
  const numbers = [...element.options].map((option) => Number(option.text.match(/\d+/)?.[0]));
  return nextNumber <= numbers.length && numbers.every((number, place) => number === place + 1);
}

/** A vague label counts under a list, but not inside one of its rows, and not in a form that has steps. */
function standsUnderList(control) {
  const isPressable = control.matches(PRESSABLE) || lineOf(control, 1).some(handlesClicks);
  if (!isPressable || control.closest("form")?.querySelector("input[type=text],input:not([type]),textarea"))
    return false;
  const hasRows = (element) => {
    const { children } = element;
    return children.length >= 3 && children[1].localName === children[2].localName;
  };
  const isList = (element) => hasRows(element) || [...element.querySelectorAll("ul,ol,tbody,div")].some(hasRows);
  const before = lineOf(control, 2).flatMap((each) => [
    each.previousElementSibling,
    each.previousElementSibling?.previousElementSibling,
  ]);
  return !control.closest("li,tr,nav,header") && before.some((each) => each && isList(each));
}

/** Those that say "next" or "more" come first, and then those that have the number of the next page. */
function findPagers(nextNumber) {
  const [worded, numbered, menus] = [new Set(), new Set(), new Set()];
  const postsBackForNext = new RegExp(`Page\\$(?:Next|${nextNumber})\\b`);
  for (const element of select(`:not(${REAL_LINK})`)) {
    if (isPageMenu(element, nextNumber)) menus.add(element);
    if (element.childElementCount > 1 || NO_CONTENT.has(element.localName) || isRealLink(element)) continue;
    if (element.firstElementChild?.childElementCount) continue;
    const label = bareLabel(labelOf(element));
    if (label.length > 30) continue;
    const control = element.closest(PRESSABLE) ?? element;
    if (control.textContent.length > 60) continue;
    const isArrow = label.length <= 1 && ARROW_NAME.test(`${namesOf(element)} ${element.getAttribute("src")}`);
    if (SURE_LABEL.test(label)) worded.add(control);
    else if ((VAGUE_LABEL.test(label) || isArrow) && (isInPager(control) || standsUnderList(control)))
      worded.add(control);
    else if (postsBackForNext.test(handlerOf(control))) numbered.add(control);
    else if (label === String(nextNumber) && isInPager(control)) numbered.add(control);
  }
  const usable = [...worded, ...numbered, ...menus].filter(canBePressed);
  // A click on the innermost reaches the handlers of all.
  return usable.filter((control) => !usable.some((other) => other !== control && control.contains(other)));
}

let pagers = [];
let wantedNumber = 0;

/** For each control, a number that tells its list from others. */
crawler.findPagers = (nextNumber) => {
  pagers = findPagers(nextNumber);
  wantedNumber = nextNumber;
  const lists = pagers.map(listAround);
  const keys = new Map([...new Set(lists)].map((list) => [list, hashOf(list.textContent)]));
  return lists.map((list) => keys.get(list));
};

crawler.press = (place) => {
  activity = "turning";
  wasFormStopped = false;
  isPressFresh = true;
  renewPatience();
  const control = pagers[place];
  if (control.localName !== "select") return clickOn(control);
  control.selectedIndex = wantedNumber - 1;
  control.dispatchEvent(new Event("change", { bubbles: true }));
};

crawler.wasFormStopped = () => wasFormStopped;

crawler.watchesScrolling = () =>
  Boolean(observed.size || listeners.scroll.size || window.onscroll || document.onscroll);

crawler.scrollToEnd = async () => {
  isPressFresh = false;
  activity = "turning";
  renewPatience();
  const boxes = [...listeners.scroll].filter((each) => each instanceof Element && each.isConnected);
  for (const box of new Set([document.scrollingElement ?? document.body, ...boxes])) {
    const before = box.scrollTop;
    box.scrollTo({ top: box.scrollHeight, behavior: "instant" });
    // A list that does not fill the window cannot be scrolled.
    if (box.scrollTop === before)
      (boxes.includes(box) ? box : document).dispatchEvent(new Event("scroll", { bubbles: true }));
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
