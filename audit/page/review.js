// The review page. Users' names reach the document only as text or attribute values.
// Only one page of cards exists at a time, so the number of findings does not slow it.
"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const pageSize = 60;
const column = Object.fromEntries(data.columns.map((name, j) => [name, j]));
const classOfCell = new Map(data.classCells.map((cell, k) => [cell, data.classes[k]]));
const cellOfClass = new Map(data.classes.map((name, k) => [name, data.classCells[k]]));

const findings = (data.findings ?? []).map(({ image, row }, index) => {
  const box = (first) => (row[first] === "" ? null : row.slice(first, first + 4).map(Number));
  const name = (cell) => classOfCell.get(cell) ?? cell;
  return {
    index, row, image: data.images[image], kind: row[column.kind], score: Number(row[column.score]),
    label: name(row[column.label]), box: box(column.x),
    suggestion: name(row[column.suggestion]), suggestedBox: box(column.suggested_x),
  };
});

// By a finding's index: {decision}, with a suggestion if the reviewer gave one, where "" removes.
let decisions = {};
let shown = findings; // those that pass the filters
let current = 0; // in shown
let zoomed = false;

// Keeping the decisions

function notify(text) {
  $("notice").textContent = text;
  $("notice").hidden = !text;
}

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    notify("This browser does not keep your decisions. Save them before you close or reload the page.");
  }
}

function restore() {
  withStorage((storage) => (decisions = JSON.parse(storage.getItem(data.key)) ?? {}));
}

function decide(decision, suggestion) {
  const f = shown[current];
  if (!f) return;
  if (decision) decisions[f.index] = { decision, suggestion };
  else delete decisions[f.index];
  withStorage((storage) => storage.setItem(data.key, JSON.stringify(decisions)));
  move(decision ? 1 : 0);
}

// undo clears this finding's decision or, straight after moving on, the last one's.
function undo() {
  if (current > 0 && !decisions[shown[current].index] && decisions[shown[current - 1].index]) current--;
  decide(null);
}

// reviewed returns a finding with the suggestion as the reviewer left it.
function reviewed(f) {
  const suggestion = decisions[f.index]?.suggestion;
  if (suggestion === undefined) return f;
  return { ...f, suggestion, suggestedBox: suggestion === "" ? null : f.suggestedBox };
}

function save() {
  const rows = findings.filter((f) => decisions[f.index]).map(reviewed).map((f) => {
    const row = [...f.row, decisions[f.index].decision];
    row[column.suggestion] = cellOfClass.get(f.suggestion) ?? "";
    return f.suggestedBox ? row : row.fill("", column.suggested_x, column.suggested_x + 4);
  });
  if (rows.length === 0) return;
  const quote = (cell) => (/[",;\t\r\n]|^#/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const text = [data.columns, ...(data.applied ?? []), ...rows].map((row) => row.map(quote).join(",") + "\n");
  const href = URL.createObjectURL(new Blob(text, { type: "text/csv" }));
  element("a", { href, download: "corrections.csv" }).click();
}

// Saying what a finding is

function iou([x, y, w, h], [X, Y, W, H]) {
  const shared = Math.max(0, Math.min(x + w, X + W) - Math.max(x, X)) * Math.max(0, Math.min(y + h, Y + H) - Math.max(y, Y));
  return shared / (w * h + W * H - shared);
}

// Two boxes in one place look like one, so the picture cannot show this.
const isDuplicate = (f) => f.kind === "spurious" && f.image.boxes?.filter(([, ...box]) => iou(box, f.box) >= 0.8).length > 1;

function claim(f) {
  return {
    label: `Labelled ${f.label}, but looks like ${f.suggestion}`,
    class: `Annotated as ${f.label}, but looks like ${f.suggestion}`,
    box: `The box of this ${f.label} is misplaced`,
    missing: `This ${f.suggestion} has no box`,
    spurious: isDuplicate(f) ? `This ${f.label} has two boxes` : `There seems to be no ${f.label} in this box`,
    image: "The annotations do not fit this image",
  }[f.kind];
}

function effect(f) {
  if (f.kind === "missing") return `add it as ${f.suggestion}`;
  if (f.suggestedBox) return f.suggestion && f.suggestion !== f.label ? `move it, as ${f.suggestion}` : "move the box";
  if (f.suggestion) return `make it ${f.suggestion}`;
  return f.box ? "remove the box" : "remove the image";
}

function caption(f) {
  if (f.kind === "image") return ["whole image", "→ remove"];
  return [isDuplicate(f) ? `${f.label}, twice` : f.label || "no box", `→ ${f.label === f.suggestion && f.suggestedBox ? "move" : f.suggestion || "remove"}`];
}

// Drawing

function element(tag, attributes = {}, ...children) {
  const isSVG = ["svg", "image", "rect", "title"].includes(tag);
  const made = isSVG ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value !== undefined) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// extent returns the box around some boxes.
function extent(boxes) {
  const [left, top] = [0, 1].map((k) => boxes.reduce((least, b) => Math.min(least, b[k]), Infinity));
  const [right, bottom] = [0, 1].map((k) => boxes.reduce((most, b) => Math.max(most, b[k] + b[k + 2]), -Infinity));
  return [left, top, right - left, bottom - top];
}

// draw shows a finding on its whole image, or on a square around its boxes.
function draw(f, close) {
  const others = (f.image.boxes ?? []).map(([k, ...box]) => ({ name: data.classes[k], box }));
  const own = [f.box, f.suggestedBox].filter(Boolean);
  const [, , width, height] = f.image.width ? [0, 0, f.image.width, f.image.height] : extent([[0, 0, 1, 1], ...own, ...others.map((o) => o.box)]);
  let view = [0, 0, width, height];
  if (close && own.length > 0) {
    const [x, y, w, h] = extent(own);
    const side = Math.max(w, h, Math.min(2 * Math.max(w, h, 16), width, height));
    const start = (centre, length) => Math.max(Math.min(centre - side / 2, length - side), Math.min(0, (length - side) / 2));
    view = [start(x + w / 2, width), start(y + h / 2, height), side, side];
  }
  const rect = (style, [x, y, w, h], name) => element("rect", { class: style, x, y, width: w, height: h }, element("title", {}, name));
  const svg = element("svg", { viewBox: view.join(" "), class: width > 1 && width <= 64 ? "tiny" : undefined, role: "img", "aria-label": f.image.id });
  if (f.image.source) svg.append(element("image", { href: f.image.source, width, height }));
  if (!close || own.length === 0) for (const o of others) svg.append(rect(f.kind === "image" ? "annotated" : "other", o.box, o.name));
  if (f.box) svg.append(rect("annotated", f.box, f.label));
  if (f.suggestedBox) svg.append(rect("suggested", f.suggestedBox, f.suggestion));
  return svg;
}

function renderDetail() {
  $("detail").hidden = shown.length === 0;
  if (shown.length === 0) return;
  const original = shown[current];
  const f = reviewed(original);
  const decision = decisions[f.index]?.decision;
  $("claim").textContent = $("claim").title = claim(original);
  $("about").textContent = `Finding ${f.index + 1} · score ${f.score.toFixed(2)} · image ${f.image.id}`;
  $("about").title = f.row[column.file];
  const picture = draw(f, zoomed);
  const failure = element("p", {}, f.image.error ?? "");
  failure.hidden = !f.image.error;
  picture.querySelector("image")?.addEventListener("error", () => {
    failure.textContent = `The browser cannot show ${f.row[column.file]}. The page holds only the first images, and links to the rest.`;
    failure.hidden = false;
  });
  $("picture").replaceChildren(picture, failure);
  $("legend").hidden = f.kind === "label";
  $("effect").textContent = effect(f);
  $("accept").ariaPressed = decision === "accept";
  $("reject").ariaPressed = decision === "reject";
  $("name").value = "";
  $("name").setCustomValidity("");
  $("name").disabled = f.kind === "image";
  $("remove").disabled = f.kind === "missing";
  $("removal").textContent = f.kind === "label" || f.kind === "image" ? "Remove the image" : "Remove the box";
}

// cards holds the elements of the page in view, by a finding's index, so that a key redraws no thumbnail.
let cards = new Map();

function renderCards() {
  const first = current - (current % pageSize);
  const page = shown.slice(first, first + pageSize);
  if (page.length !== cards.size || page.some((f) => !cards.has(f.index))) {
    cards = new Map(page.map((f) => {
      const score = f.score.toFixed(2) + (f.kind === "label" ? "" : ` · ${f.kind}`);
      const card = element("button", { class: "card", title: claim(f), tabindex: -1 }, draw(f, true), element("span"), element("span"), element("span", { class: "score" }, score));
      card.onclick = () => move(shown.indexOf(f) - current);
      return [f.index, card];
    }));
    $("cards").replaceChildren(...cards.values());
  }
  for (const f of page) {
    const card = cards.get(f.index);
    caption(reviewed(f)).forEach((line, k) => (card.children[k + 1].textContent = line));
    card.ariaCurrent = f === shown[current];
    if (decisions[f.index]) card.dataset.decision = decisions[f.index].decision;
    else delete card.dataset.decision;
  }
  if (innerWidth > 800) cards.get(shown[current]?.index)?.scrollIntoView({ block: "nearest" });
  const empty = findings.length ? "No finding passes the filters." : "Nothing looks wrong.";
  $("range").textContent = page.length ? `${first + 1}–${first + page.length} of ${shown.length}` : empty;
  $("previous").disabled = first === 0;
  $("next").disabled = first + pageSize >= shown.length;
}

const likely = findings.filter((f) => f.score >= 0.5).length;

function move(by) {
  current = Math.max(0, Math.min(current + by, shown.length - 1));
  const done = Object.keys(decisions).length;
  $("progress").textContent = `${done} reviewed · ${likely} likely wrong`;
  $("save").disabled = done === 0;
  renderDetail();
  renderCards();
}

// Filters and keys

// filter starts at the first finding that is undecided. One that is then decided stays in view.
function filter() {
  const [kind, name, status] = ["kind", "class", "status"].map((id) => $(id).value);
  shown = findings.filter((f) => (!kind || f.kind === kind) && (!name || f.label === name || f.suggestion === name) &&
    (!status || (decisions[f.index]?.decision ?? "open") === status));
  current = Math.max(0, shown.findIndex((f) => !decisions[f.index]));
  document.activeElement?.blur();
  move(0);
}

function addOptions(select, values) {
  const counts = new Map();
  for (const value of values) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const value of [...counts.keys()].sort(new Intl.Collator("en", { numeric: true }).compare)) {
    select.append(element("option", { value }, `${value} (${counts.get(value)})`));
  }
  select.onchange = filter;
}

// relabel takes a class's name, in any letter case, or the start of only one.
function relabel(event) {
  event.preventDefault();
  const typed = $("name").value.trim();
  const fits = [(name) => name === typed, (name) => name.toLowerCase() === typed.toLowerCase(), (name) => name.toLowerCase().startsWith(typed.toLowerCase())];
  const [name] = fits.map((fit) => data.classes.filter(fit)).find((names) => names.length === 1) ?? [];
  if (!typed || name === undefined) {
    $("name").setCustomValidity("Type one of the data's classes.");
    $("name").reportValidity();
    return;
  }
  $("name").blur();
  decide("accept", name);
}

const press = (id) => () => $(id).click();
const cardsInRow = () => getComputedStyle($("cards")).gridTemplateColumns.split(" ").length;
const keys = new Map(Object.entries({
  a: press("accept"), r: press("reject"), d: press("remove"), u: press("undo"), z: press("zoom"), s: press("save"),
  l: () => $("name").focus(),
  arrowright: () => move(1), arrowleft: () => move(-1), arrowdown: () => move(cardsInRow()), arrowup: () => move(-cardsInRow()),
  pagedown: press("next"), pageup: press("previous"),
}));

addEventListener("keydown", (event) => {
  const action = keys.get(event.key?.toLowerCase());
  if (event.target.matches?.("input, select")) {
    if (event.key === "Escape") event.target.blur();
  } else if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
});
addEventListener("storage", () => (restore(), move(0))); // another tab has decided

$("accept").onclick = () => decide("accept", decisions[shown[current]?.index]?.suggestion);
$("reject").onclick = () => decide("reject");
$("remove").onclick = () => decide("accept", "");
$("undo").onclick = undo;
$("zoom").onclick = () => ((zoomed = !zoomed), renderDetail());
$("save").onclick = save;
$("previous").onclick = () => move(-pageSize - (current % pageSize));
$("next").onclick = () => move(pageSize - (current % pageSize));
$("relabel").onsubmit = relabel;
$("name").oninput = () => $("name").setCustomValidity("");
$("status").onchange = filter;

document.title = $("title").textContent = $("title").title = `Review ${data.title}`;
addOptions($("kind"), findings.map((f) => f.kind));
addOptions($("class"), findings.flatMap((f) => [...new Set([f.label, f.suggestion])]));
for (const value of data.classes) $("names").append(element("option", { value }));
if (data.total > findings.length) notify(`This page has the first ${findings.length} findings. findings.csv has all ${data.total}.`);
restore();
filter();
