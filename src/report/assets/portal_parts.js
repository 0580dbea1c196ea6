/* What the portal's views are made of. */
/* global withDecimals */
/* exported PAGE_ROWS, visitor, ask, askOrExplain, make, link, section, tiles, facts, table, pager */
/* exported searchField, choice, pagedTable, countOf, inUnits, unitsText, sizeText, timeText */

const PAGE_ROWS = 50;
/* Not in a cookie, which a browser would also send to other users' servers on this host. */
const KEY_NAME = "mete-session";

const visitor = {
  get key() { return localStorage.getItem(KEY_NAME); },
  set key(key) { key ? localStorage.setItem(KEY_NAME, key) : localStorage.removeItem(KEY_NAME); },
};

async function askOnce(name, terms) {
  const headers = { "Content-Type": "application/json" };
  if (visitor.key) headers.Authorization = `Bearer ${visitor.key}`;
  const silence = () => { throw new Error("the scheduler does not answer, so this may be out of date"); };
  const answer = await fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(terms) })
    .catch(silence);
  const reply = await answer.json().catch(silence);
  if (!answer.ok) throw Object.assign(new Error(reply.error), { status: answer.status });
  return reply.result;
}

/* With all its pages. */
async function ask(name, terms = {}) {
  let result = await askOnce(name, terms);
  while (result.more) {
    const before = result;
    result = await askOnce(name, { ...terms, ...before.more });
    result[before.joins] = before[before.joins].concat(result[before.joins]);
  }
  return result.rows || result;
}

/* For a part that a view can do without. */
function askOrExplain(name, terms) {
  return ask(name, terms).catch((error) => ({ problem: error.message }));
}

/* False and null stand for nothing, among attributes and children. Text stays text. */
function make(tag, attributes, ...children) {
  const made = document.createElement(tag);
  const isGiven = (value) => value !== false && value !== null && value !== undefined;
  for (const [name, value] of Object.entries(attributes)) {
    if (isGiven(value)) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(isGiven));
  return made;
}

function link(place, text, attributes = {}) {
  return make("a", { href: `#${new URLSearchParams(place)}`, ...attributes }, text);
}

function section(id, heading, ...children) {
  return make("section", { id }, make("h2", {}, heading), ...children);
}

function tiles(pairs) {
  return make("div", { class: "tiles" },
    pairs.map(([label, value]) => make("div", { class: "tile" }, make("b", {}, value), label)));
}

function facts(pairs) {
  return make("dl", {}, pairs.filter(([, value]) => value)
    .flatMap(([label, value]) => [make("dt", {}, label), make("dd", { "data-key": label }, value)]));
}

/* A column is its heading, what a row has in it, and its class. */
function table(columns, rows, nameOf) {
  const heading = ([text, , kind]) => make("th", { scope: "col", class: kind && "text" }, text);
  const line = (row) => make("tr", { "data-key": nameOf(row) },
    columns.map(([, cell, kind]) => make("td", { class: kind }, cell(row))));
  return make("div", { class: "scroll" }, make("table", {},
    make("thead", {}, make("tr", {}, columns.map(heading))), make("tbody", {}, rows.map(line))));
}

/* `name` is where the page's place keeps how many rows are skipped. */
function pager(place, name, shown, hasMore, rest = "") {
  const skip = Number(place[name] || 0);
  const button = (text, to, isThere) => make("button",
    { class: "action", "data-set": name, value: to, "aria-disabled": String(!isThere) }, text);
  const range = `Rows ${withDecimals(skip + 1, 0)} to ${withDecimals(skip + shown, 0)}`;
  return (skip > 0 || hasMore) && make("div", { class: "controls pager", "data-key": "pager" },
    button("Previous", Math.max(0, skip - PAGE_ROWS), skip > 0), button("Next", skip + PAGE_ROWS, hasMore),
    shown ? range + rest : "No rows are left here.");
}

function pagedTable(place, name, columns, rows, nameOf) {
  const skip = Number(place[name] || 0);
  const shown = rows.slice(skip, skip + PAGE_ROWS);
  return [table(columns, shown, nameOf),
    pager(place, name, shown.length, skip + PAGE_ROWS < rows.length, ` of ${withDecimals(rows.length, 0)}`)];
}

function searchField(place, hint) {
  return make("input", {
    type: "search", name: "search", value: place.search || "", placeholder: hint, "aria-label": hint,
  });
}

function choice(place, name, label, options) {
  return make("select", { name, "aria-label": label }, options.map(([value, text]) =>
    make("option", { value, selected: value === (place[name] || "") && "" }, text)));
}

function countOf(count, noun) {
  return `${withDecimals(count, 0)} ${noun}${count === 1 ? "" : "s"}`;
}

function inUnits(text) {
  return `${text} unit${text === "1" ? "" : "s"}`;
}

function unitsText(millionths) {
  return withDecimals(millionths / 1e6, 6);
}

function sizeText(mib) {
  return mib < 1024 ? `${withDecimals(mib, 1)} MiB` : `${withDecimals(mib / 1024, 1)} GiB`;
}

function timeFormatIn(timeZone) {
  return new Intl.DateTimeFormat("en-US", {
    timeZone, timeZoneName: "short", hourCycle: "h23",
    year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit",
  });
}

/* In the scheduler's zone if the browser knows it, and always with the zone's name. */
function timeText(timeS) {
  if (timeS === null || timeS === undefined) return "";
  try {
    visitor.timeFormat = visitor.timeFormat || timeFormatIn(visitor.timezone);
  } catch (error) {
    visitor.timeFormat = timeFormatIn(undefined);
  }
  const parts = visitor.timeFormat.formatToParts(timeS * 1000);
  const at = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  return `${at.year}-${at.month}-${at.day} ${at.hour}:${at.minute} ${at.timeZoneName}`;
}
