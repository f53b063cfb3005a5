// Everything on the page that depends on the threshold. Names only ever go in as text.
const {classes, unknownClasses, rows, threshold: stored} = JSON.parse(document.getElementById("scores").textContent);
const names = [...classes, ...unknownClasses];
const isKnown = label => label < classes.length;
const steps = [...new Set([0, stored, ...rows.map(row => row[2])])].sort((a, b) => a - b);
const slider = document.getElementById("slider");

const percent = (part, whole) => whole ? `${(100 * part / whole).toFixed(1)}%` : "-";
const sum = values => values.reduce((total, value) => total + value, 0);

function element(parent, tag, attributes = {}, text = "") {
  const child = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return child;
}

// For each true class: its videos, how many have the right best guess, and its decisions. Decision 0 is "rejected".
function tally(threshold) {
  const tallies = names.map((name, label) => ({name, label, videos: 0, guessed: 0, decisions: new Map()}));
  for (const [label, predicted, uncertainty] of rows) {
    const entry = tallies[label];
    const decision = uncertainty > threshold ? 0 : predicted + 1;
    entry.videos++;
    entry.guessed += predicted === label;
    entry.decisions.set(decision, (entry.decisions.get(decision) ?? 0) + 1);
  }
  return tallies.filter(entry => entry.videos).map(entry => {
    const wanted = isKnown(entry.label) ? entry.label + 1 : 0;
    return {...entry, wanted, right: entry.decisions.get(wanted) ?? 0, rejected: entry.decisions.get(0) ?? 0};
  });
}

function drawMatrix(tallies) {
  const cells = document.getElementById("cells");
  cells.replaceChildren();
  cells.ownerSVGElement.setAttribute("height", 20 * tallies.length + 135);
  tallies.forEach((entry, index) => {
    const row = element(cells, "g", {transform: `translate(0 ${20 * index})`});
    element(row, "text", {x: -6, y: 14, "text-anchor": "end", class: isKnown(entry.label) ? "" : "unseen"}, entry.name);
    element(row, "rect", {width: 26 * classes.length + 25, height: 19, class: "empty"});
    for (const [decision, count] of entry.decisions) {
      const kind = decision === entry.wanted ? "right" : "wrong";
      element(row, "rect", {x: 26 * decision, width: 25, height: 19, class: kind, opacity: 0.12 + 0.6 * count / entry.videos});
      element(row, "text", {x: 26 * decision + 12, y: 14, "text-anchor": "middle"}, count);
    }
  });
}

function fillTable(tallies) {
  const body = document.getElementById("per-class");
  body.replaceChildren();
  for (const entry of tallies) {
    const known = isKnown(entry.label);
    const called = sum(tallies.map(other => other.decisions.get(entry.wanted) ?? 0));
    const [mistake] = [...entry.decisions].filter(([decision]) => decision && decision !== entry.wanted).sort((a, b) => b[1] - a[1]);
    const row = element(body, "tr");
    element(row, "td", {class: known ? "" : "unseen"}, entry.name);
    for (const figure of [entry.videos, known ? percent(entry.guessed, entry.videos) : "-", percent(entry.rejected, entry.videos),
                          percent(entry.right, entry.videos), known ? percent(entry.right, called) : "-"]) {
      element(row, "td", {class: "figure"}, figure);
    }
    element(row, "td", {}, mistake ? `${classes[mistake[0] - 1]} (${mistake[1]})` : "");
  }
}

function place(id, x, y) {
  document.getElementById(id).setAttribute("transform", `translate(${100 * x} ${100 - 100 * y})`);
}

function update() {
  const threshold = steps[slider.value];
  const tallies = tally(threshold);
  const total = (known, key) => sum(tallies.filter(entry => isKnown(entry.label) === known).map(entry => entry[key]));
  const [known, lost, unknown, found] = [total(true, "videos"), total(true, "rejected"), total(false, "videos"), total(false, "rejected")];
  const figures = {
    "at-threshold": threshold.toPrecision(4),
    "at-accepted": percent(known - lost, known),
    "at-rejected": percent(found, unknown),
    "at-right": percent(total(true, "right"), known - lost + unknown - found),
  };
  for (const [id, text] of Object.entries(figures)) document.getElementById(id).textContent = text;
  document.getElementById("reset").disabled = threshold === stored;

  const [low, high, isLogarithmic] = document.getElementById("histogram").dataset.range.split(" ").map(Number);
  const scaled = isLogarithmic ? Math.log(Math.max(threshold, 0)) : threshold;
  place("histogram", high > low ? Math.min(Math.max((scaled - low) / (high - low), 0), 1) : 0.5, 1);
  place("roc", lost / known, found / unknown);
  place("precision", found / unknown, found + lost ? found / (found + lost) : 1);
  drawMatrix(tallies);
  fillTable(tallies);
}

function reset() {
  slider.value = steps.indexOf(stored);
  update();
}

slider.max = steps.length - 1;
slider.addEventListener("input", update);
document.getElementById("reset").addEventListener("click", reset);
reset();
