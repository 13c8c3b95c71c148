// A search box for another website's pages. docs/portal/box.md describes its attributes.
(() => {
  const script = document.currentScript;
  const { site = "", collection = "", results: resultsPage, colour = "#0f766e" } = script.dataset;
  const language = script.dataset.language || document.documentElement.lang || navigator.language;
  const words = /^zh/i.test(language)
    ? { search: "搜索", nothing: "没有找到。", failed: "暂时无法搜索。", meant: "你是不是要找：", all: "全部", tabs: "分类",
        corrected: (text) => `以下是“${text}”的结果。`, asTyped: "仍按原词搜索", found: (count) => `找到 ${count} 个结果。`,
        seeAll: "查看全部结果", previous: "上一页", next: "下一页", partial: "部分匹配", pinned: "推荐" }
    : { search: "Search", nothing: "Nothing was found.", failed: "Search is not available.", meant: "Did you mean ", all: "All", tabs: "Collections",
        corrected: (text) => `These are the results for “${text}”. `, asTyped: "Search as typed", found: (count) => `${count} result${count === 1 ? "" : "s"}.`,
        seeAll: "See all results", previous: "Previous", next: "Next", partial: "Partial match", pinned: "Recommended" };
  const WHILE_TYPING = 6, ON_A_PAGE = 10, PAUSE_MS = 120, MEANT_AFTER_MS = 2000;

  // Sizes are in pixels, because rem would follow the page's own.
  const STYLE = `
    :host { all: initial !important; display: block !important; }
    form { font: 16px/1.5 system-ui, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif; color: #1c1f23; text-align: start; overflow-wrap: anywhere; }
    * { box-sizing: border-box; }
    [hidden] { display: none !important; }
    .row { display: flex; gap: 8px; max-width: 720px; }
    input, button { font: inherit; color: inherit; background: #fff; border: 1px solid #767d86; border-radius: 8px; padding: 8px 12px; }
    input { flex: 1; min-width: 0; }
    button { cursor: pointer; white-space: nowrap; }
    .row button, [aria-pressed=true] { border-color: var(--colour); box-shadow: inset 0 -3px var(--colour); font-weight: 600; }
    :focus-visible { outline: 2px solid #1a56b8; outline-offset: -2px; }
    .found { background: #fff; color: inherit; border: 1px solid #e2e4e7; border-radius: 10px; padding: 6px; margin: 8px 0 0; max-width: 720px; }
    .floating { position: fixed; inset: auto; z-index: 2147483647; margin: 0; overflow-y: auto; box-shadow: 0 8px 24px #0003; }
    .found > p, .buttons { margin: 6px 10px; color: #59616b; font-size: 14px; }
    .buttons { display: flex; flex-wrap: wrap; gap: 8px; color: inherit; }
    .found button { padding: 4px 10px; white-space: normal; }
    ol { list-style: none; margin: 0; padding: 0; }
    li { position: relative; padding: 8px 10px; border-radius: 6px; }
    li:hover, li:focus-within { background: #eef3fb; }
    a { color: #1a56b8; font-weight: 550; text-decoration: none; }
    a::after { content: ""; position: absolute; inset: 0; }
    a:focus-visible { outline-offset: 2px; }
    li p { margin: 0; font-size: 14px; }
    small { display: block; color: #59616b; font-size: 13px; }
    .floating li p { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden; }
    mark { background: #fdeeb0; color: inherit; }
    [role=status] { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }`;

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  };
  const withAttributes = (element, attributes) => {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const button = (label, onclick) => make("button", { type: "button", onclick }, label);

  const box = withAttributes(make("input", { type: "search", autocomplete: "off", placeholder: words.search, maxLength: 500 }), { "aria-label": words.search });
  const status = withAttributes(make("div"), { role: "status" });
  const found = make("div", { className: "found", hidden: true, tabIndex: -1 });
  const form = withAttributes(make("form", { lang: language }, make("div", { className: "row" }, box, make("button", {}, words.search)), status, found), { role: "search" });
  const host = make("webcrawl-box", { className: "webcrawl" });
  const root = host.attachShadow({ mode: "open" });
  form.style.setProperty("--colour", colour);
  root.append(form);
  if (root.adoptedStyleSheets) {
    // Unlike a style element, this passes a strict content security policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    root.adoptedStyleSheets = [sheet];
  } else {
    root.append(make("style", {}, STYLE));
  }
  script.after(host);

  const resultsUrl = resultsPage && new URL(resultsPage, location.href);
  const pathOf = (url) => url.pathname.replace(/(\/index)?(\.\w+)?\/?$/, "");
  const isResultsPage = resultsUrl && pathOf(resultsUrl) === pathOf(location);
  // Each request has a number, so that a late answer can be told and dropped.
  let latest = 0, isSubmitted = false, timer, meantTimer, ticket = "", fullList = [];

  // The log of queries gets what was typed only once the visitor has stopped at it.
  const tell = (page = "") => {
    clearTimeout(meantTimer);
    if (ticket) fetch(new URL("/opened", script.src), { method: "POST", mode: "no-cors", credentials: "omit", keepalive: true, body: new URLSearchParams({ ticket, page }) }).catch(() => {});
  };

  const marked = ({ snippet, highlights }) => {
    const chars = [...snippet], edges = [0, ...highlights.flat()];
    return edges.map((from, n) => {
      const text = chars.slice(from, edges[n + 1]).join("");
      return n % 2 ? make("mark", {}, text) : text;
    });
  };

  const row = (result, ownTicket) => {
    const opened = () => { ticket = ownTicket; tell(result.id); };
    const href = result.download ? new URL(result.download, script.src) : result.link;
    const facts = [result.pinned && words.pinned, result.type !== "html" && result.type.toUpperCase(), result.date, result.partial && words.partial].filter(Boolean);
    const link = make("a", { href, onclick: opened, onauxclick: opened }, result.title, result.section && ` › ${result.section}`);
    return make("li", { lang: result.language || language }, link, make("p", {}, ...marked(result)), facts.length && make("small", {}, facts.join(" · ")));
  };

  const correction = ({ suggestion, corrected }, asked) => {
    if (corrected) return make("p", {}, words.corrected(suggestion), button(words.asTyped, () => showAll({ ...asked, correct: false })));
    return suggestion && make("p", {}, words.meant, button(suggestion, () => showAll({ q: suggestion })));
  };

  const tabs = (answer, asked) => {
    const choices = collection || site ? [] : answer.filters.collection ?? [];
    const tab = ({ value, label, pages }) => withAttributes(
      button(pages === undefined ? label : `${label} ${pages}`, () => showAll({ q: asked.q, tab: value })),
      { "aria-pressed": String(value) === String(asked.tab ?? "") });
    return choices.length && withAttributes(make("div", { className: "buttons" }, ...[{ value: "", label: words.all }, ...choices].map(tab)), { role: "group", "aria-label": words.tabs });
  };

  const paging = (total, asked) => {
    const page = asked.page ?? 1, to = (label, step) => button(label, () => showAll({ ...asked, page: page + step }));
    return total > ON_A_PAGE && make("div", { className: "buttons" }, page > 1 && to(words.previous, -1), page * ON_A_PAGE < total && to(words.next, 1));
  };

  // In the top layer, no part of the page can cover it or cut it off.
  const float = (isFloating) => {
    found.classList.toggle("floating", isFloating);
    found.style.cssText = "";
    if (found.showPopover) found.popover = isFloating ? "manual" : null;
    if (isFloating && found.showPopover && !found.matches(":popover-open")) found.showPopover();
    place();
  };

  const place = () => {
    if (!found.classList.contains("floating")) return;
    const { left, bottom, width } = box.parentNode.getBoundingClientRect(), room = document.documentElement.clientWidth;
    const wide = Math.min(Math.max(width, 440), room - 16), high = (window.visualViewport?.height ?? innerHeight) - bottom - 14;
    Object.assign(found.style, { top: `${bottom + 6}px`, left: `${Math.max(8, Math.min(left, room - wide - 8))}px`, width: `${wide}px`, maxHeight: `${Math.max(high, 160)}px` });
  };

  const show = (isFloating, ...children) => {
    const hadFocus = found.contains(root.activeElement);
    found.replaceChildren(...children.filter(Boolean));
    found.hidden = !found.children.length;
    float(isFloating && !found.hidden);
    if (hadFocus) (found.hidden ? box : found).focus();
  };

  const cancel = () => {
    clearTimeout(timer);
    clearTimeout(meantTimer);
    latest++;
  };

  // What was found for the last whole search comes back.
  const close = () => {
    if (!isSubmitted) cancel();
    if (found.classList.contains("floating")) show(false, ...fullList);
  };

  const search = async (asked, isTyping) => {
    cancel();
    isSubmitted = !isTyping;
    const mine = latest, limit = isTyping ? WHILE_TYPING : ON_A_PAGE;
    const parameters = { q: asked.q, site, collection: collection || asked.tab || "", limit, offset: limit * ((asked.page ?? 1) - 1), fold: true, prefix: isTyping, correct: asked.correct ?? true };
    let children, said;
    try {
      const response = await fetch(new URL(`/api/search?${new URLSearchParams(parameters)}`, script.src), { credentials: "omit", headers: { "Accept-Language": language } });
      const answer = await response.json();
      if (mine !== latest) return;
      const total = answer.total - (answer.folded ?? 0);
      ticket = response.headers.get("Webcrawl-Ticket") ?? "";
      said = answer.error ?? (total ? words.found(total) : answer.notice ?? words.nothing);
      const list = total && make("ol", {}, ...answer.results.map((result) => row(result, ticket)));
      const last = isTyping ? total > limit && make("div", { className: "buttons" }, button(words.seeAll, () => submit(asked.q))) : paging(total, asked);
      children = answer.error ? [make("p", {}, said)] : [!isTyping && tabs(answer, asked), correction(answer, asked), !(isTyping && total) && make("p", {}, said), list, last];
      if (isTyping) meantTimer = setTimeout(tell, MEANT_AFTER_MS);
    } catch {
      if (mine !== latest) return;
      said = words.failed;
      children = [make("p", {}, said)];
    }
    status.textContent = said;
    if (!isTyping) fullList = children;
    show(isTyping, ...children);
  };

  const addressOf = ({ q, tab, page }) => {
    const url = new URL(resultsUrl);
    for (const [name, value] of Object.entries({ q, tab, page })) if (value) url.searchParams.set(name, value);
    return url;
  };

  const showAll = (asked) => {
    box.value = asked.q;
    if (resultsUrl && !isResultsPage) return location.assign(addressOf(asked));
    if (isResultsPage) history.pushState(null, "", addressOf(asked));
    search(asked, false);
  };

  const submit = (q) => q.trim() && showAll({ q });

  const followAddress = () => {
    const given = new URLSearchParams(location.search);
    box.value = given.get("q") ?? "";
    fullList = [];
    if (box.value.trim()) search({ q: box.value, tab: given.get("tab") ?? "", page: Math.max(1, parseInt(given.get("page"), 10) || 1) }, false);
    else show(false);
  };

  const searchSoon = () => {
    cancel();
    isSubmitted = false;
    if (box.value.trim()) timer = setTimeout(() => search({ q: box.value }, true), PAUSE_MS);
    else show(false, ...(fullList = []));
  };

  // While an input method is composing, the text is not yet what the visitor means, and its keys are not ours.
  // Safari sends the Enter that ends a composition after the end, with code 229.
  const isComposing = (event) => event.isComposing || event.keyCode === 229;

  box.addEventListener("input", (event) => event.isComposing || searchSoon());
  box.addEventListener("compositionstart", cancel);
  box.addEventListener("compositionend", searchSoon);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(box.value);
  });
  form.addEventListener("keydown", (event) => {
    // To the page, the box looks like no input, so its own shortcuts would take these keys.
    if (event.target === box && event.key?.length === 1 && !event.ctrlKey && !event.metaKey) event.stopPropagation();
    if (isComposing(event)) {
      if (event.key === "Enter") event.preventDefault();
      return;
    }
    const stops = [box, ...found.querySelectorAll("a, button")], step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && stops.length > 1) {
      event.preventDefault();
      stops.at((Math.max(0, stops.indexOf(root.activeElement)) + step) % stops.length).focus();
    } else if (event.key === "Escape" && found.classList.contains("floating")) {
      event.preventDefault();
      box.focus();
      close();
    } else if (event.key === "Escape") {
      close();
    } else if (event.target.href && (event.key.length === 1 || event.key === "Backspace") && !event.ctrlKey && !event.metaKey) {
      box.focus();
    }
  });
  form.addEventListener("focusout", (event) => event.relatedTarget && !form.contains(event.relatedTarget) && leave());
  document.addEventListener("pointerdown", (event) => event.composedPath().includes(host) || leave());

  function leave() {
    if (found.classList.contains("floating")) tell();
    close();
  }

  document.addEventListener("keydown", (event) => {
    const [target] = event.composedPath();
    const isWriting = target.isContentEditable || target.matches?.("input, select, textarea");
    const hasModifier = event.ctrlKey || event.metaKey;
    const isOurs = hasModifier ? event.key?.toLowerCase() === "k" : event.key === "/" && !isWriting && !event.altKey;
    // Of several boxes, the first that shows takes the key.
    if (!isOurs || event.defaultPrevented || !box.getClientRects().length) return;
    event.preventDefault();
    box.focus();
    box.select();
  });
  addEventListener("scroll", place, { capture: true, passive: true });
  (window.visualViewport ?? window).addEventListener("resize", place);
  if (isResultsPage) {
    addEventListener("popstate", followAddress);
    followAddress();
  }
})();
