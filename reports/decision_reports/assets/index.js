"use strict";

const [find, need, owner, order, shown, stale] = ["find", "need", "owner", "order", "shown", "stale"].map((id) =>
  document.getElementById(id),
);
const body = document.querySelector("#models tbody");
const folds = new Map([...document.querySelectorAll("#recent details")].map((fold) => [fold.dataset.name, fold]));
// In the order of need, which also settles the ties of every other order.
const models = [...body.rows].map((row) => ({ row, ...row.cells[0].dataset, text: row.textContent.toLowerCase() }));

function filter() {
  const words = find.value.toLowerCase().split(/\s+/);
  for (const model of models) {
    model.row.hidden = !(
      words.every((word) => model.text.includes(word)) &&
      (!need.value || model.needs.split(" ").includes(need.value)) &&
      (!owner.value || model.owner === owner.value)
    );
    folds.get(model.name)?.toggleAttribute("hidden", model.row.hidden);
  }
  // On paper the controls are gone, so this line says what was chosen.
  const chosen = [need, owner].filter((choice) => choice.value).map((choice) => choice.selectedOptions[0].text);
  if (find.value.trim()) chosen.push(`“${find.value.trim()}”`);
  const count = models.filter((model) => !model.row.hidden).length;
  const values = { count, all: models.length, chosen: chosen.join(", ") };
  shown.textContent = chosen.length ? shown.dataset.says.replace(/\{(\w+)\}/g, (_, name) => values[name]) : "";
}

function sort() {
  const key = order.value;
  const direction = Number(order.selectedOptions[0].dataset.numeric);
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const compare = (a, b) => (direction ? direction * (a - b) : collator.compare(a, b));
  // A model that lacks the value goes last in either direction.
  const lacking = models.filter((model) => !model[key]);
  const sorted = models.filter((model) => model[key]).sort((a, b) => compare(a[key], b[key]));
  body.append(...[...sorted, ...lacking].map((model) => model.row));
}

for (const control of [find, need, owner]) control.addEventListener("input", filter);
order.addEventListener("input", sort);
// On the way back from a report, the browser restores the controls after this script has run.
addEventListener("pageshow", () => setTimeout(() => (filter(), sort())));
for (const link of document.querySelectorAll(".to-runs")) {
  link.addEventListener("click", () => (folds.get(link.closest("th").dataset.name).open = true));
}
document.getElementById("controls").hidden = false;
if (stale) stale.hidden = Date.now() < Date.parse(stale.dataset.from);
