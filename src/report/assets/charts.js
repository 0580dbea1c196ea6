/* A tap on a chart, or an arrow key, writes the values of a point under it. */
/* global element */

const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

function choosePoint(figure, point) {
  for (const other of figure.querySelectorAll(".chosen")) other.classList.remove("chosen");
  point.classList.add("chosen");
  figure.querySelector("output").value = point.textContent.split("\n").join(" · ");
}

function stepThrough(figure, step) {
  const points = Array.from(figure.querySelectorAll(".hover"));
  const next = points.indexOf(figure.querySelector(".chosen")) + step;
  choosePoint(figure, points[Math.min(Math.max(next, 0), points.length - 1)]);
}

for (const figure of document.querySelectorAll("figure")) {
  const picture = figure.querySelector("svg");
  figure.append(element("output", {}));
  picture.tabIndex = 0;
  picture.addEventListener("click", (event) => {
    if (event.target.matches(".hover")) choosePoint(figure, event.target);
  });
  picture.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    stepThrough(figure, ARROWS[event.key]);
  });
}
