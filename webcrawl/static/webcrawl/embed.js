// A search box over one public site, for that site's own pages. It takes on their styles.
(() => {
  const script = document.currentScript, chinese = document.documentElement.lang.startsWith("zh");
  const words = chinese
    ? { search: "搜索", nothing: "没有找到。", failed: "暂时无法搜索。", meant: "你是不是要找：",
        corrected: (text) => `以下是“${text}”的结果。`, asTyped: "仍按原词搜索" }
    : { search: "Search", nothing: "Nothing was found.", failed: "Search is not available.", meant: "Did you mean ",
        corrected: (text) => `These are the results for “${text}”. `, asTyped: "Search as typed" };
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const marked = ({ snippet, highlights }) => {
    const chars = [...snippet], edges = [0, ...highlights.flat()];
    return edges.map((from, n) => {
      const text = chars.slice(from, edges[n + 1]).join("");
      return n % 2 ? make("mark", {}, text) : text;
    });
  };
  const box = make("input", { type: "search", ariaLabel: words.search }), found = make("div", { ariaLive: "polite" });
  const form = make("form", { role: "search", className: "webcrawl" }, box, " ", make("button", {}, words.search), found);
  const again = (label, query, correct) => make("button", { type: "button", onclick: () => {
    box.value = query;
    box.focus();
    search(correct);
  } }, label);
  const correction = ({ suggestion, corrected }, typed) => {
    if (corrected) return [make("p", {}, words.corrected(suggestion), again(words.asTyped, typed, false))];
    return suggestion ? [make("p", {}, words.meant, again(suggestion, suggestion, true))] : [];
  };
  const search = async (correct) => {
    const q = box.value;
    const url = new URL(`/api/search?${new URLSearchParams({ q, site: script.dataset.site, correct })}`, script.src);
    try {
      const answer = await (await fetch(url)).json();
      const rows = answer.results.map((each) => make("p", {}, make("a", { href: each.download ? new URL(each.download, script.src) : each.link }, each.title), make("br"), ...marked(each)));
      found.replaceChildren(...correction(answer, q), ...(rows.length ? rows : [words.nothing]));
    } catch {
      found.replaceChildren(words.failed);
    }
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    search(true);
  });
  script.after(form);
})();
