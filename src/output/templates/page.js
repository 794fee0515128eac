// Without this script every plan and frame is on the page, and the links jump to them. With it, one shows at a time.

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
const all = (selector, root = document) => Array.from(root.querySelectorAll(selector));

/** @type {(link: Element) => string} */
const targetOf = (link) => link.getAttribute("href")?.slice(1) ?? "";

const plans = all(".plan");
let current = all(".frame")[0];

/** @type {(links: Element[], isCurrent: (id: string) => boolean) => void} */
function mark(links, isCurrent) {
  for (const link of links) {
    if (isCurrent(targetOf(link))) link.setAttribute("aria-current", "true");
    else link.removeAttribute("aria-current");
  }
}

/**
 * Shows the plan or frame with this id, or else the first.
 * @type {(id: string) => void}
 */
function show(id) {
  const target = document.getElementById(id);
  const plan = plans.find((plan) => plan.contains(target)) ?? plans[0];
  const frames = all(".frame", plan);
  current = frames.find((frame) => frame === target) ?? frames[0];
  for (const other of plans) other.hidden = other !== plan;
  for (const frame of frames) frame.hidden = frame !== current;
  for (const manifest of current.querySelectorAll("details")) manifest.open = true;
  mark(all(".chart a", plan), (frame) => frame === current.id);
  mark(all(".rollouts a"), (first) => first.split("-")[0] === plan.id.split("-")[0]);

  const [chart] = all(".scroll", plan);
  const column = all("[aria-current]", chart)[0].getBoundingClientRect();
  chart.scrollLeft += column.left + column.width / 2 - chart.getBoundingClientRect().left - chart.clientWidth / 2;
}

/** @type {(id: string) => void} */
function go(id) {
  show(id);
  history.replaceState(null, "", `#${id}`);
}

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a[href]");
  if (!link) return;
  event.preventDefault();
  go(targetOf(link));
});

document.addEventListener("keydown", (event) => {
  const next = { ArrowLeft: current.previousElementSibling, ArrowRight: current.nextElementSibling }[event.key];
  if (!next || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  go(next.id);
});

window.addEventListener("hashchange", () => show(location.hash.slice(1)));
document.body.classList.add("scripted");
show(location.hash.slice(1));
