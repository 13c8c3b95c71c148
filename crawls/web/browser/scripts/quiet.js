// Knowing when the page has stopped building itself. `tab.py` watches its requests, and this its timers and tree.

// Timers up to this long are waited for. Longer ones are run early.
const SHORT_MS = 400;
// A timer that is longer still, such as one for a slide show, is no part of building the page.
const LONG_MS = 2000;
const MOST_HURRIED_MS = 2500;
const MOST_WAITED_MS = 2000;
// A timer that has set itself this often is an animation.
const MOST_REPEATS = 8;
const CALM_MS = 15;

const real = { setTimeout, clearTimeout, setInterval };
for (const name of Object.keys(real)) real[name] = real[name].bind(window);
const sleep = (ms) => new Promise((resolve) => real.setTimeout(resolve, ms));

const timers = new Map();
const intervals = new Set();
let firing = null;
let bodiesBeingRead = 0;
let isLeaving = false;
let hurriedMs = 0;
let waitedMs = 0;

const callOf = (work, args) => () => (typeof work === "function" ? work.apply(window, args) : (0, eval)(String(work)));

window.setTimeout = (work, wait, ...args) => {
  const timer = { wait: Number(wait) || 0, repeats: firing ? firing.repeats + 1 : 0 };
  timer.due = performance.now() + hurriedMs + timer.wait;
  timer.fire = () => {
    window.clearTimeout(id);
    firing = timer;
    try {
      callOf(work, args)();
    } finally {
      firing = null;
    }
  };
  const id = real.setTimeout(timer.fire, wait);
  timers.set(id, timer);
  return id;
};

window.setInterval = (work, wait, ...args) => {
  const id = real.setInterval(() => (timers.delete(id), callOf(work, args)()), wait);
  intervals.add(id);
  // Only its first round is waited for.
  if (!(wait > SHORT_MS)) timers.set(id, { wait: 0, repeats: 0 });
  return id;
};

window.clearTimeout = window.clearInterval = (id) => {
  timers.delete(id);
  intervals.delete(id);
  real.clearTimeout(id);
};

for (const name of ["json", "text", "arrayBuffer", "blob"]) {
  const read = Response.prototype[name];
  Response.prototype[name] = function () {
    bodiesBeingRead++;
    return read.call(this).finally(() => bodiesBeingRead--);
  };
}

const pendingTimers = () => [...timers.values()].filter((each) => each.repeats < MOST_REPEATS);
const elementCount = () => document.getElementsByTagName("*").length;
// A page that is not painted may get no frames.
const nextFrame = () => Promise.race([new Promise(requestAnimationFrame.bind(window)), sleep(100)]);

/** Each press and each scroll gets its own allowance of waiting. */
function renewPatience() {
  hurriedMs = waitedMs = 0;
}

/** Resolves once the page has loaded and kept still for a moment. */
crawler.quiet = async () => {
  while (document.readyState !== "complete") await sleep(CALM_MS);
  while (waitedMs < MOST_WAITED_MS) {
    const before = elementCount();
    await sleep(CALM_MS);
    const isBusy = isLeaving || bodiesBeingRead || pendingTimers().some((each) => each.wait <= SHORT_MS);
    if (!isBusy && elementCount() === before) return;
    waitedMs += CALM_MS;
  }
  isLeaving = false;
};

/** Run the next long timer now, rather than wait for it. False if there is none. */
crawler.hurry = () => {
  const long = pendingTimers().filter((each) => each.wait > SHORT_MS && each.wait <= LONG_MS);
  const [next] = long.sort((one, other) => one.due - other.due);
  const skipped = next ? Math.max(0, next.due - hurriedMs - performance.now()) : Infinity;
  if (hurriedMs + skipped > MOST_HURRIED_MS) return false;
  hurriedMs += skipped;
  real.setTimeout(next.fire, 0);
  next.wait = 0;
  return true;
};

/** The tab stays open for its next page, and this one must cost nothing meanwhile. */
crawler.freeze = () => {
  for (const id of [...timers.keys(), ...intervals]) window.clearTimeout(id);
  window.setTimeout = window.setInterval = window.requestAnimationFrame = () => 0;
  // A list may remember its page there, and the next list would then begin in its middle.
  sessionStorage.clear();
};

// These would reach the network past the crawler.
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

listen(window.navigation ?? window, "navigate", (event) => {
  real.setTimeout(() => (isLeaving ||= !event.defaultPrevented && !event.destination.sameDocument), 0);
});

/** The crawler has refused the page that this one was leaving for. */
crawler.stay = () => void (isLeaving = false);
