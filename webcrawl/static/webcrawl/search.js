// Suggestions while typing, and keys for the results. The page works without it.
const box = document.getElementById("q");
const list = document.getElementById("suggestions");
let timer, asked = 0, chosen = -1;

function show(titles) {
  list.replaceChildren(...titles.map((title, number) => {
    const item = Object.assign(document.createElement("li"), { id: `suggestion-${number}`, textContent: title });
    item.setAttribute("role", "option");
    return item;
  }));
  list.hidden = !titles.length;
  box.setAttribute("aria-expanded", !list.hidden);
  choose(-1);
}

function choose(number) {
  chosen = number;
  [...list.children].forEach((item, each) => item.setAttribute("aria-selected", each === number));
  box.setAttribute("aria-activedescendant", list.children[number]?.id ?? "");
}

function close() {
  clearTimeout(timer);
  asked++;
  show([]);
}

function suggestSoon() {
  clearTimeout(timer);
  const mine = ++asked;
  timer = setTimeout(async () => {
    const query = new URLSearchParams(new FormData(box.form));
    const titles = await fetch(`${box.form.dataset.suggest}?${query}`).then((r) => r.json()).then((a) => a[1] ?? [], () => []);
    if (mine === asked) show(titles);
  }, 120);
}

// While an input method is composing, the text is not yet what the user means, and its keys are not ours.
// Safari sends the Enter that ends a composition after the end, with code 229.
const composing = (event) => event.isComposing || event.keyCode === 229;

box.addEventListener("input", (event) => event.isComposing || suggestSoon());
box.addEventListener("compositionstart", close);
box.addEventListener("compositionend", suggestSoon);
box.addEventListener("blur", close);
box.addEventListener("keydown", (event) => {
  if (composing(event)) {
    if (event.key === "Enter") event.preventDefault();
    return;
  }
  if (list.hidden) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], places = list.children.length + 1;
  if (step) choose(((chosen + 1 + step + places) % places) - 1);
  if (event.key === "Escape") close();
  if (step || event.key === "Escape") event.preventDefault();
  if (event.key === "Enter" && chosen >= 0) box.value = list.children[chosen].textContent;
});
list.addEventListener("mousedown", (event) => {
  event.preventDefault();
  if (event.target === list) return;
  box.value = event.target.textContent;
  box.form.submit();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    box.focus();
    box.select();
  }
  if (event.target.closest("input, select, textarea") || event.ctrlKey || event.metaKey || event.altKey) return;
  const links = [...document.querySelectorAll(".result h2 a")], step = { j: 1, k: -1 }[event.key];
  if (step) links[links.indexOf(document.activeElement) + step]?.focus();
  if (event.key === "/") {
    event.preventDefault();
    box.focus();
    box.select();
  }
});

// For the log of queries. A link stays a plain link, so it works if this fails.
const results = document.querySelector(".results");
for (const kind of ["click", "auxclick"]) {
  results?.addEventListener(kind, (event) => {
    const page = event.target.closest("h2 a, a[href^='/pages/']")?.closest(".result")?.dataset.page;
    const { ticket, opened } = results.dataset;
    if (page && ticket && event.button < 2) navigator.sendBeacon(opened, new URLSearchParams({ ticket, page }));
  });
}
