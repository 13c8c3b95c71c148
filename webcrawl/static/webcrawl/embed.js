// A search box over one public site, for that site's own pages. It takes on their styles.
(() => {
  const script = document.currentScript, chinese = document.documentElement.lang.startsWith("zh");
  const words = chinese ? ["搜索", "没有找到。", "暂时无法搜索。"] : ["Search", "Nothing was found.", "Search is not available."];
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
  const box = make("input", { type: "search", ariaLabel: words[0] }), found = make("div", { ariaLive: "polite" });
  const form = make("form", { role: "search", className: "webcrawl" }, box, " ", make("button", {}, words[0]), found);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const url = new URL(`/api/search?${new URLSearchParams({ q: box.value, site: script.dataset.site })}`, script.src);
    try {
      const { results } = await (await fetch(url)).json();
      const rows = results.map((each) => make("p", {}, make("a", { href: each.link }, each.title), make("br"), ...marked(each)));
      found.replaceChildren(...(rows.length ? rows : [words[1]]));
    } catch {
      found.replaceChildren(words[2]);
    }
  });
  script.after(form);
})();
