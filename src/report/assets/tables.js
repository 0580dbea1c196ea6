/* Sorting and searching. */
/* global element, figureOf */
/* exported makeSortable, sortRows, searchBox, searchRows */

const SEARCHED_ABOVE = 10;
const collator = new Intl.Collator("en", { numeric: true });

/* By the heading that has `aria-sort`. Cells without a figure come last either way. */
function sortRows(table) {
  const heading = table.querySelector("th[aria-sort]");
  if (!heading) return;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? 1 : -1;
  const isText = heading.classList.contains("text");
  const body = table.tBodies[0];
  const keyed = Array.from(body.rows, (row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, key: isText ? text : figureOf(text) };
  });
  keyed.sort(isText
    ? (a, b) => sign * collator.compare(a.key, b.key)
    : (a, b) => Number.isNaN(a.key) - Number.isNaN(b.key) || sign * (a.key - b.key) || 0);
  body.replaceChildren(...keyed.map(({ row }) => row));
}

function sortBy(table, heading) {
  const before = heading.getAttribute("aria-sort");
  const isRising = before ? before === "descending" : heading.classList.contains("text");
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
  sortRows(table);
}

function makeSortable(table) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.replaceChildren(element("button", { type: "button" }, heading.textContent));
    heading.addEventListener("click", () => sortBy(table, heading));
  }
}

/* Shows the rows whose names hold every word in the holder's search box. */
function searchRows(holder) {
  const words = holder.querySelector("input[type=search]").value.toLowerCase().match(/\S+/g) || [];
  const rows = Array.from(holder.querySelector("tbody").rows);
  for (const row of rows) {
    const names = Array.from(row.querySelectorAll(".text"), (cell) => cell.textContent.toLowerCase());
    row.hidden = !words.every((word) => names.some((name) => name.includes(word)));
  }
  holder.classList.toggle("searched", words.length > 0);
  const found = rows.filter((row) => !row.hidden).length;
  holder.querySelector(".search output").value = words.length ? `${found} of ${rows.length}` : "";
}

function searchBox(holder) {
  const input = element("input", { type: "search", placeholder: "Search" });
  input.setAttribute("aria-label", "Search the table");
  input.addEventListener("input", () => searchRows(holder));
  return element("div", { className: "controls search" }, input, element("output", {}));
}

for (const holder of document.querySelectorAll(".table")) {
  const table = holder.querySelector("table");
  const count = table.tBodies[0].rows.length;
  if (count > 1) makeSortable(table);
  if (count > SEARCHED_ABOVE) table.parentNode.before(searchBox(holder));
}
document.body.classList.add("scripted");
