// The page as HTML, and the rows that are new in it after a turn.

const NO_CONTENT = new Set(["script", "style", "noscript", "template", "select"]);
const NO_LIST = new Set(["tr", "a", "p", "li", "span", "td"]);
const PAGER_NAME = new RegExp(WORDS.PAGER_NAME, "i");
const PAGER_TEXT =
  /^(?=.*(?:[页頁]|page))[\d\s/:：,，.第共当前页頁条记录次]*(?:page[\d\s/]*(?:of[\d\s]*)?)?$|^(?:没有更多|加载中|loading|no more)/i;

// Hashes of the texts and the links that the page has shown so far.
const seen = new Set();

/** A copy in which each shadow tree stands in the place of its host's children. */
function flattened(node, owner) {
  const copy = owner.importNode(node, false);
  for (const child of shownChildren(node)) copy.appendChild(flattened(child, owner));
  return copy;
}

function htmlOf(element) {
  return (hasShadows ? flattened(element, document.implementation.createHTMLDocument()) : element).outerHTML;
}

/** As gzip in base64. A result is turned into JSON and back four times on its way to Python. */
async function packed(html) {
  const stream = new Response(html).body.pipeThrough(new CompressionStream("gzip"));
  const reader = new FileReader();
  reader.readAsDataURL(await new Response(stream).blob());
  await new Promise((resolve) => (reader.onloadend = resolve));
  return reader.result.split(",").pop();
}

const doctypeOf = (page) => (page.doctype ? new XMLSerializer().serializeToString(page.doctype) : "");
const firstBase = document.baseURI;

crawler.snapshot = () => {
  for (const each of document.querySelectorAll("noscript")) each.remove();
  // A router has changed the address, and the page's links are relative to the new one.
  const folderOf = (url) => new URL(".", url).href;
  if (folderOf(document.baseURI) !== folderOf(firstBase) && !document.querySelector("base[href]")) {
    document.head?.prepend(Object.assign(document.createElement("base"), { href: document.baseURI }));
  }
  return packed(doctypeOf(document) + htmlOf(document.documentElement));
};

function isPagerPart(element) {
  if (element.localName === "tr") return element.textContent.length < 200 && element.innerHTML.includes("Page$");
  return (
    PAGER_NAME.test(namesOf(element)) &&
    !element.querySelector("li a[href*='/'],td") &&
    element.textContent.length < 200
  );
}

/** Whether anything in the node is new. `news` gathers the hashes, the links, and each element's new children. */
function findNews(node, news) {
  const isNew = (text) => {
    const hash = hashOf(text);
    return !seen.has(hash) && news.hashes.add(hash);
  };
  if (node.nodeType === Node.TEXT_NODE) {
    const text = oneLine(node.data);
    return Boolean(text && !PAGER_TEXT.test(text) && isNew(text));
  }
  if (node.nodeType !== Node.ELEMENT_NODE || NO_CONTENT.has(node.localName)) return false;
  if (node !== document.body && isPagerPart(node)) return false;
  const isNewLink = isRealLink(node) && isNew(node.href) && news.links.push(node.href);
  const newChildren = [...shownChildren(node)].filter((child) => findNews(child, news));
  const rows = newChildren.filter((child) => child.nodeType === Node.ELEMENT_NODE);
  if (rows.length && !NO_LIST.has(node.localName)) news.lists.push({ list: node, rows });
  // A timetable's rows differ only in how they combine the same few cells.
  const rowText = node.matches("tr,li") ? oneLine(node.textContent) : "";
  const isNewRow = rowText && rowText.length < 500 && !/[页頁]|page/i.test(rowText) && isNew(`row ${rowText}`);
  return Boolean(isNewLink || isNewRow || newChildren.length);
}

function pathOf(element) {
  const stepTo = (each) => `:nth-child(${[...each.parentNode.children].indexOf(each) + 1})`;
  return [
    "body",
    ...lineOf(element, Infinity)
      .reverse()
      .map((each) => CSS.escape(each.localName) + stepTo(each)),
  ].join(">");
}

crawler.hasSeenAnything = () => seen.size > 0;

/** For the document that a post-back has brought. */
crawler.remember = (hashes) => hashes.forEach((hash) => seen.add(hash));

/** What has appeared since the last call. The list is the element with most new children, unless it is known. */
crawler.takeNews = (knownPath) => {
  const news = { hashes: new Set(), links: [], lists: [] };
  const isFirstLook = seen.size === 0;
  findNews(document.body, news);
  crawler.remember(news.hashes);
  const found = { url: location.href, hashes: [...news.hashes], links: [], path: "", tag: "", rows: [] };
  if (isFirstLook || !news.lists.length) return found;
  const knownList = knownPath && document.querySelector(knownPath);
  const fullest = news.lists.reduce((best, each) => (each.rows.length > best.rows.length ? each : best));
  const known = news.lists.find((each) => each.list === knownList);
  // Once the list is known, a lone change elsewhere is a clock or a counter.
  const chosen = known ?? (knownPath && fullest.rows.length < 2 && !news.links.length ? null : fullest);
  if (!chosen) return found;
  const rows = chosen.rows.map(htmlOf);
  return { ...found, links: news.links, path: pathOf(chosen.list), tag: chosen.list.localName, rows };
};

/** The first page of a list, with the rows of all its later pages added. */
crawler.joined = (firstHtml, batches) => {
  const page = new DOMParser().parseFromString(firstHtml, "text/html");
  for (const { path, tag, rows } of batches) {
    const steps = path.split(">");
    let list = page.querySelector(path);
    if (!list) {
      while (!page.querySelector(steps.join(">"))) steps.pop();
      const wrapper = page.createElement(tag === "tbody" ? "table" : tag);
      list = page.querySelector(steps.join(">")).appendChild(wrapper);
    }
    list.insertAdjacentHTML("beforeend", rows.join(""));
  }
  return packed(doctypeOf(page) + page.documentElement.outerHTML);
};
