// Clicking the rows of a list that are no links, to learn where they lead. `staying.js` keeps the page in place.

const VIEW_LABEL =
  /^(?:查看|详情|详细|阅读|打开)(?:详情|详细|全文|信息)?$|^(?:view|details?|open|read more)(?: details)?$/i;
const ACTION_LABEL =
  /^(?:删除|移除|退出|注销|取消|提交|审批|通过|驳回|撤|编辑|修改).{0,4}$|^(?:delete|remove|cancel|approve|reject|edit|(?:log|sign) ?out)\b.{0,12}$/i;
const NO_ROWS = "nav,header,footer,select,label,pre,code,[role=tablist],[role=menu],[role=listbox]";
const NO_ROW_NAME = /menu|\bnav|\btabs?\b|dropdown|toolbar/i;
const ROW_TAGS = new Set(["tr", "li", "div", "dl", "dd", "dt", "article", "section", "p"]);
// If the first few rows lead nowhere, they only unfold or select.
const MOST_IDLE_CLICKS = 3;

const openedRows = new Set();
const idleShapes = new Set();

function opensByClick(element) {
  if (isRealLink(element)) return false;
  if (handlesClicks(element) || /^\s*javascript:\s*(?!void)[\w$.]+\(/i.test(element.getAttribute("href") ?? ""))
    return true;
  // A handler further up may serve all the rows.
  if (!ROW_TAGS.has(element.localName) || element.querySelector(REAL_LINK)) return false;
  const hasData = Object.keys(element.dataset ?? {}).some((name) => !/^v[-A-Z]/.test(name));
  const isOneOfSeveral = element.nextElementSibling || element.previousElementSibling || element.matches("tr,li");
  if (!hasData && !isOneOfSeveral) return false;
  if (lineOf(element, 3).some(handlesClicks)) return true;
  const isMarked = hasData || element.querySelector("[data-id]") || getComputedStyle(element).cursor === "pointer";
  return isMarked && [...lineOf(element, Infinity), document.body, document, window].some(handlesClicks);
}

/** The element that holds the longest text. A click on it reaches every handler above. */
function titleIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const weight = (node) => node?.data.replace(/[\s\d\W]/g, (char) => (char > "\u2e7f" ? "xx" : "")).length ?? -1;
  let longest = null;
  while (walker.nextNode()) {
    const isOnButton = walker.currentNode.parentElement?.closest("button,[role=button]");
    if (!isOnButton && weight(walker.currentNode) > weight(longest)) longest = walker.currentNode;
  }
  return longest?.parentElement;
}

function standsInProse(element) {
  const beside = [...element.parentNode.childNodes].filter((each) => each.nodeType === Node.TEXT_NODE);
  return beside.some((each) => each.data.replace(/[\s\d:/.-]/g, "").length > 8);
}

function describeRow(opener) {
  if (opener.textContent.length > 2000 || opener.closest(NO_ROWS)) return null;
  const saysView = VIEW_LABEL.test(labelOf(opener));
  const target = saysView ? opener : titleIn(opener);
  const row = lineOf(opener, 4).find((each) => ROW_TAGS.has(each.localName));
  if (!target || !row || target.closest(NO_ROWS)) return null;
  if (ACTION_LABEL.test(labelOf(target)) || lineOf(target, 3).some(isRealLink)) return null;
  const label = bareLabel(labelOf(target));
  const isPaging = whole(WORDS.NEXT_PAGE, WORDS.LOAD_MORE, WORDS.NEXT, WORDS.MORE, WORDS.OTHER_PAGE).test(label);
  const names = namesAround(opener, 2);
  if (isPaging || NO_ROW_NAME.test(names) || NO_PAGER_NAME.test(names) || standsInProse(opener)) return null;
  if (lineOf(opener, 3).some(isPagerPart)) return null;
  const shape = [
    saysView,
    opener.closest("td")?.cellIndex,
    ...lineOf(opener, Infinity).map((each) => each.localName),
  ].join(" ");
  const title = labelOf(saysView ? row : target);
  return { target, shape, title, key: hashOf(row.textContent + handlerOf(opener) + JSON.stringify(opener.dataset)) };
}

/** By their shapes. One row alone counts only if such rows have opened before. */
function findRows(knownShapes) {
  const groups = new Map();
  const taken = new Set();
  // From the inside out, so that a list is not taken for a row.
  for (const opener of select(`:not(${REAL_LINK})`).filter(opensByClick).reverse()) {
    const row = describeRow(opener);
    if (!row || taken.has(row.target)) continue;
    taken.add(row.target);
    groups
      .set(row.shape, groups.get(row.shape) ?? [])
      .get(row.shape)
      .push(row);
  }
  const isList = (rows) => new Set(rows.map((row) => row.title)).size > Math.max(1, rows.length / 2);
  return [...groups].filter(([shape, rows]) => !idleShapes.has(shape) && (knownShapes.includes(shape) || isList(rows)));
}

let unopenedRows = [];

/** How many rows are still to be opened. */
crawler.chooseRows = (knownShapes) => {
  unopenedRows = findRows(knownShapes)
    .flatMap(([, rows]) => rows.reverse())
    .filter((row) => !openedRows.has(row.key));
  return unopenedRows.length;
};

const idleClicks = new Map();
let clickedRow = null;
let destinationsBefore = 0;

/** Click rows until one gives no address at once. True if that happened: its address may yet come. */
crawler.clickRows = () => {
  activity = "opening rows";
  const shapes = new Set();
  while ((clickedRow = unopenedRows.shift())) {
    if (idleShapes.has(clickedRow.shape)) continue;
    destinationsBefore = destinations.length;
    renewPatience();
    clickedRow.wasConnected = clickedRow.target.isConnected;
    clickOn(clickedRow.target);
    if (destinations.length === destinationsBefore) break;
    openedRows.add(clickedRow.key);
    idleClicks.set(clickedRow.shape, -Infinity);
    shapes.add(clickedRow.shape);
  }
  return { shapes: [...shapes], awaited: clickedRow?.shape ?? null };
};

/** After waiting for that row. `hasPostedBack` says that the server has given its address. True if it has one now. */
crawler.judgeRow = (hasPostedBack) => {
  const { key, shape, wasConnected } = clickedRow;
  const hasOpened = hasPostedBack || destinations.length > destinationsBefore;
  if (!hasOpened && !wasConnected) {
    // A router has taken the list away. Its rows are found again once it is back.
    unopenedRows = [];
    return false;
  }
  openedRows.add(key);
  idleClicks.set(shape, hasOpened ? -Infinity : (idleClicks.get(shape) ?? 0) + 1);
  if (idleClicks.get(shape) >= MOST_IDLE_CLICKS) idleShapes.add(shape);
  return hasOpened;
};

let shownRow = null;

/** Note one of the rows, by which `showsMarkedRow` tells whether this page of the list is the one that is shown. */
crawler.markRow = () => {
  const { target } = unopenedRows.at(-1);
  shownRow = { tag: target.localName, text: target.textContent };
};
crawler.showsMarkedRow = () => select(CSS.escape(shownRow.tag)).some((each) => each.textContent === shownRow.text);

crawler.stopOpeningRows = () => void (activity = "turning");

/** The address has stayed the list's, so this makes a router show the list again. */
crawler.returnToList = () => void window.dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
