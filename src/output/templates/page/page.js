// Without this script everything is on the page, and links jump. With it, the address picks one
// view (the overview or a Rollout), one of its scenarios, and one of that scenario's frames.

document.documentElement.classList.add("scripted");

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
const all = (selector, root = document) => Array.from(root.querySelectorAll(selector));

/** @type {(link: Element) => string} */
const targetOf = (link) => link.getAttribute("href")?.slice(1) ?? "";

/** @type {{view?: HTMLElement, scenario?: HTMLElement, frame?: HTMLElement}} */
let shown = {};

/**
 * The element that an address names. If this build lacks it, the scenario or Rollout that held it.
 * @type {(id: string) => HTMLElement | null}
 */
function nearest(id) {
  const cut = id.lastIndexOf(":");
  const holder = cut < 0 ? null : nearest(id.slice(0, cut));
  const element = document.getElementById(id);
  if (element) unpack(element);
  return element ?? holder;
}

/**
 * Makes a Rollout's elements from its markup, in which rollcast has escaped all of the user's text.
 * @type {(view: HTMLElement) => void}
 */
function unpack(view) {
  const packed = view.querySelector(":scope > noscript");
  if (packed) view.innerHTML = packed.textContent ?? "";
}

/** @type {(id: string) => typeof shown} */
function choose(id) {
  const target = nearest(id);
  const view = target?.closest("section.view") ?? document.querySelector(".view");
  if (!(view instanceof HTMLElement)) return {};
  const scenarios = all(".scenario", view);
  const scenario = scenarios.find((one) => one.contains(target)) ?? scenarios[0];
  if (!scenario) return { view };
  const frames = all(".frame", scenario);
  const frame = frames.find((one) => one === target) ?? frames[Number(scenario.dataset.opensAt)];
  return { view, scenario, frame };
}

/** @type {(id: string) => void} */
function show(id) {
  const before = shown;
  shown = choose(id);
  for (const part of Object.values(before)) part.classList.remove("shown");
  for (const part of Object.values(shown)) part.classList.add("shown");
  for (const overview of all("#overview")) overview.hidden = overview !== shown.view;
  for (const back of all(".back")) back.hidden = !shown.scenario;
  for (const notice of all(".lost")) notice.hidden = id === "" || document.getElementById(id) !== null;
  markCurrent();
  if (before.view !== shown.view) arrive(before.view);
  else if (before.frame !== shown.frame) moveFocus();
  revealColumn();
}

function markCurrent() {
  const { view, scenario, frame } = shown;
  if (!view || !scenario || !frame) return;
  for (const link of all(".tabs a, .column, .frames a", view)) {
    if ([scenario.id, frame.id].includes(targetOf(link))) link.setAttribute("aria-current", "true");
    else link.removeAttribute("aria-current");
  }
  for (const button of all("[data-step]", scenario)) {
    button.setAttribute("aria-disabled", String(!neighbour(Number(button.dataset.step))));
  }
}

/**
 * A new view starts at its heading, and the overview at the row of the Rollout that was left.
 * @type {(left?: HTMLElement) => void}
 */
function arrive(left) {
  const [heading] = all("h1", shown.view);
  document.title = `${heading.textContent} · rollcast`;
  if (!left) return;
  const row = all(".rollouts a", shown.view).find((link) => targetOf(link) === left.id);
  window.scrollTo(0, 0);
  (row ?? heading).focus();
}

/** Focus follows the frame, or its ring would mark a second one. */
function moveFocus() {
  const focused = document.activeElement;
  const list = focused?.closest(".chart, .frames");
  if (!list && !focused?.closest(".frame")) return;
  const [current] = [...all("[aria-current]", list ?? shown.scenario), ...all("[aria-current]", shown.scenario)];
  current.focus({ preventScroll: true });
}

/** The chart holds still under a finger, so that a second tap hits the same column. */
let isPointingAtChart = false;

function revealColumn() {
  if (!shown.scenario) return;
  const [chart] = all(".scroll", shown.scenario);
  const column = all("[aria-current]", chart)[0].getBoundingClientRect();
  const box = chart.getBoundingClientRect();
  if (!isPointingAtChart && (column.left < box.left || column.right > box.right)) {
    chart.scrollLeft += (column.left + column.right - box.left - box.right) / 2;
  }
  markOverflow();
}

function markOverflow() {
  for (const chart of all(".scenario.shown .scroll", shown.view)) {
    chart.classList.toggle("more-left", chart.scrollLeft > 1);
    chart.classList.toggle("more-right", chart.scrollLeft + chart.clientWidth < chart.scrollWidth - 1);
  }
}

/** @type {(offset: number) => HTMLElement | undefined} */
function neighbour(offset) {
  if (!shown.frame) return undefined;
  const frames = all(".frame", shown.scenario);
  return frames[frames.indexOf(shown.frame) + offset];
}

/**
 * A run of steps is one entry in the history, so Back does not replay it.
 * @type {(offset: number) => void}
 */
function step(offset) {
  const next = neighbour(offset);
  if (!next) return;
  history[history.state === "stepped" ? "replaceState" : "pushState"]("stepped", "", `#${next.id}`);
  show(next.id);
}

/** Scrolls the frame's first change into view, as far as the chart stays in view too. */
function revealChange() {
  const [change] = all(".listener, pre ins, pre del", shown.frame);
  const [figure] = all(".figure", shown.scenario);
  if (!change) return;
  const hidden = change.getBoundingClientRect().bottom + 40 - window.innerHeight;
  window.scrollBy(0, Math.max(0, Math.min(hidden, figure.getBoundingClientRect().top)));
}

/** Keeps the rows that have every word, in their text or among the rules of their findings. */
function search() {
  const words = document.querySelector("input")?.value.toLowerCase().match(/\S+/g) ?? [];
  const rows = all(".rollouts tbody tr");
  for (const row of rows) {
    const text = `${row.textContent} ${row.dataset.rules}`.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  const count = rows.filter((row) => !row.hidden).length;
  for (const status of all(".matches")) status.textContent = words.length ? `${count} of ${rows.length} match` : "";
}

/** @type {(event: MouseEvent | KeyboardEvent) => boolean} */
const isModified = (event) => event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;

document.addEventListener("click", (event) => {
  if (!(event.target instanceof HTMLElement) || isModified(event)) return;
  if (event.target.dataset.step) return step(Number(event.target.dataset.step));
  const link = event.target.closest("a[href]");
  if (!link) return;
  event.preventDefault();
  const id = targetOf(link);
  if (location.hash !== `#${id}`) history.pushState(null, "", `#${id}`);
  isPointingAtChart = link.matches(".column");
  show(id);
  // On a phone the frame is far from the findings, the gates and the table.
  if (link.closest(".findings, .gates, .frames")) all("h3", shown.frame)[0].scrollIntoView({ block: "nearest" });
  isPointingAtChart = false;
});

document.addEventListener("keydown", (event) => {
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Enter") all(".rollouts tbody tr:not([hidden]) a")[0]?.click();
  } else if (event.key === "/" && !shown.frame) {
    event.preventDefault();
    document.querySelector("input")?.focus();
  } else if (["ArrowLeft", "ArrowRight"].includes(event.key) && shown.frame && !isModified(event)) {
    event.preventDefault();
    step(event.key === "ArrowLeft" ? -1 : 1);
    revealChange();
  }
});

document.addEventListener("input", search);
document.addEventListener("scroll", markOverflow, { capture: true, passive: true });
window.addEventListener("resize", markOverflow);
window.addEventListener("popstate", () => show(location.hash.slice(1)));
document.addEventListener("DOMContentLoaded", () => show(location.hash.slice(1)));
