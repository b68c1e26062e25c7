"use strict";

function sortBy(table, header) {
  const figures = header.classList.contains("n");
  // Bins and dates are text with an order of their own.
  const numeric = figures || "order" in table.tBodies[0].rows[0].cells[header.cellIndex].dataset;
  const now = header.getAttribute("aria-sort");
  const descending = now ? now === "ascending" : figures;
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: numeric ? parseFloat(cell.dataset.order) : cell.textContent };
  });
  keyed.sort((a, b) => {
    // An undefined figure goes last in either direction.
    const undefinedLast = Number.isNaN(a.key) - Number.isNaN(b.key);
    const rising = numeric ? a.key - b.key || 0 : collator.compare(a.key, b.key);
    return undefinedLast || (descending ? -rising : rising);
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  table.closest("figure").querySelector(".order")?.remove();
}

for (const header of document.querySelectorAll(".sortable thead th:not(.bars)")) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => sortBy(header.closest("table"), header));
  header.append(button);
}

for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const positions = [...slider.querySelectorAll("[data-label]")];
  const show = () => {
    const chosen = positions[input.valueAsNumber];
    for (const position of positions) position.hidden = position !== chosen;
    slider.querySelector("output").textContent = chosen.dataset.label;
    input.setAttribute("aria-valuetext", chosen.dataset.label);
  };
  input.addEventListener("input", show);
  show();
  slider.hidden = false;
}

// A copy that was mailed or saved has left its run's folder, and the index with it.
const toIndex = document.getElementById("to-index");
if (toIndex && !location.pathname.includes(`/${toIndex.dataset.run}/`)) toIndex.remove();

addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});
