// Without this script every plan and frame is on the page, and the links jump to them. With it, one shows at a time.
"use strict";

const plans = [...document.querySelectorAll(".plan")];
let current;

function mark(links, isCurrent) {
  for (const link of links) {
    if (isCurrent(link.getAttribute("href").slice(1))) link.setAttribute("aria-current", "true");
    else link.removeAttribute("aria-current");
  }
}

/** Shows the plan or frame with this id, or else the first. */
function show(id) {
  const target = document.getElementById(id);
  const plan = target?.closest(".plan") ?? plans[0];
  current = target?.closest(".frame") ?? plan.querySelector(".frame");
  for (const other of plans) other.hidden = other !== plan;
  for (const frame of plan.querySelectorAll(".frame")) frame.hidden = frame !== current;
  for (const manifest of current.querySelectorAll("details")) manifest.open = true;
  mark(plan.querySelectorAll(".chart a"), (frame) => frame === current.id);
  mark(document.querySelectorAll(".rollouts a"), (first) => first.split("-")[0] === plan.id.split("-")[0]);

  const chart = plan.querySelector(".scroll");
  const column = chart.querySelector("[aria-current]").getBoundingClientRect();
  chart.scrollLeft += column.left + column.width / 2 - chart.getBoundingClientRect().left - chart.clientWidth / 2;
}

function go(id) {
  show(id);
  history.replaceState(null, "", `#${id}`);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link) return;
  event.preventDefault();
  go(link.getAttribute("href").slice(1));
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
