/* Adds up the cells of analysis/explorer.h for a period, and leads from departments to users. */
/* global element, figureFormats, makeSortable, sortRows, searchBox, searchRows */

const TOP = 0;
const NAMES_IN_CELL = 3;
const ROWS_IN_SIGHT = 15;
const LONG_NAME = 18;

/* Each has the sum that it needs, the key that `--json` has it under, and how it follows. */
function explorerColumns(data) {
  const { number, duration, fraction, money } = figureFormats;
  return [
    ["cpu_s", "cpu_hours", "CPU-hours", (sums) => sums.cpu_s / 3600, number],
    ["gpu_s", "gpu_hours", "GPU-hours", (sums) => sums.gpu_s / 3600, number],
    ["jobs", "jobs", "Jobs", (sums) => sums.jobs, number],
    ["charge", "charge", "Units", (sums) => sums.charge / 1e6, number],
    [data.currency && "charge", "money", data.currency,
      (sums) => (sums.money || sums.charge * data.money_per_unit) / 1e6,
      (value) => money(value, data.money_decimals)],
    ["waits", "mean_wait_s", "Mean wait", (sums) => (sums.wait_s || 0) / sums.waits, duration],
    ["measured_cpu_s", "efficiency.cpu", "CPU used",
      (sums) => (sums.used_cpu_s || 0) / sums.measured_cpu_s, fraction],
  ].filter(([sum]) => data.measures.includes(sum))
    .map(([, key, heading, of, format]) => ({ key, heading, of, format }));
}

/* The account directly under `above` that `account` is or lies in; undefined if there is none. */
function branchOf(data, account, above) {
  let branch = account;
  while (branch !== TOP && data.accounts[branch][1] !== above) branch = data.accounts[branch][1];
  return branch === TOP ? undefined : branch;
}

/* The accounts directly under `view.account`, the users of its own jobs, and their total. */
function addUp(data, view) {
  const blank = () => Object.fromEntries(data.measures.map((name) => [name, 0]));
  const parts = new Map();
  const total = blank();
  const isWhole = view.first === 0 && view.last === data.periods.length - 1;
  for (let at = 0; at < data.cells.length; at += NAMES_IN_CELL + data.measures.length) {
    const [account, user, period] = [data.cells[at], data.cells[at + 1], data.cells[at + 2]];
    if (!isWhole && (period < view.first || period > view.last)) continue;
    const branch = branchOf(data, account, view.account);
    if (branch === undefined && account !== view.account) continue;
    const key = branch === undefined ? -user : branch;
    if (!parts.has(key)) {
      const name = branch === undefined ? data.users[user] : data.accounts[branch][0];
      parts.set(key, { name, account: branch, sums: blank() });
    }
    const { sums } = parts.get(key);
    data.measures.forEach((name, index) => {
      sums[name] += data.cells[at + NAMES_IN_CELL + index];
      total[name] += data.cells[at + NAMES_IN_CELL + index];
    });
  }
  const size = (part) => part.sums.cpu_s || 0;
  return { parts: Array.from(parts.values()).sort((a, b) => size(b) - size(a)), total };
}

class Explorer {
  constructor(section, data) {
    this.data = data;
    this.columns = explorerColumns(data);
    this.view = { account: TOP, first: 0, last: data.periods.length - 1 };
    this.path = element("p", { className: "path", tabIndex: -1 });
    this.table = this.makeTable();
    this.unfold = element("input", { type: "checkbox", className: "unfold", id: "all-explored" });
    this.folded = element("span", { className: "folded" });
    this.more = element("label", { htmlFor: this.unfold.id }, this.folded,
      element("span", { className: "unfolded" }, element("u", {}, "Show fewer")));
    this.holder = element("div", { className: "table" });
    this.holder.append(this.unfold, searchBox(this.holder),
      element("div", { className: "scroll" }, this.table), this.more);
    section.append(this.makePicker(), this.path, this.holder, element("p", { className: "note" },
      "Choose an account to see those in it. The period applies to this table alone."));
    this.show();
  }

  makeTable() {
    const headings = [{ key: "name", heading: "Name" }, ...this.columns].map(({ key, heading }) => {
      const cell = element("th", { scope: "col", className: key === "name" ? "text" : "figure" }, heading);
      cell.dataset.key = key;
      return cell;
    });
    const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)),
      element("tbody", {}), element("tfoot", {}));
    table.setAttribute("aria-label", "Use in the chosen period");
    makeSortable(table);
    return table;
  }

  /* Moving one end past the other takes that along. */
  makePicker() {
    const [from, to] = ["first", "last"].map((name) => element("select", { name },
      ...this.data.periods.map((period) => element("option", {}, period))));
    to.selectedIndex = this.view.last;
    for (const [moved, other] of [[from, to], [to, from]]) {
      moved.addEventListener("change", () => {
        if (from.selectedIndex > to.selectedIndex) other.selectedIndex = moved.selectedIndex;
        Object.assign(this.view, { first: from.selectedIndex, last: to.selectedIndex });
        this.show();
      });
    }
    return element("div", { className: "controls", hidden: this.data.periods.length < 2 },
      element("label", {}, "From ", from), element("label", {}, "to the end of ", to));
  }

  link(account, name) {
    return element("button", {
      type: "button",
      onclick: () => {
        this.view.account = account;
        this.holder.querySelector("input[type=search]").value = "";
        this.show();
        this.path.focus({ preventScroll: true });
      },
    }, name);
  }

  row({ name, account, sums }) {
    const className = name.length > LONG_NAME ? "text long" : "text";
    return element("tr", {}, element("td", { className }, account ? this.link(account, name) : name),
      ...this.columns.map(({ of, format }) => (
        element("td", {}, Number.isFinite(of(sums)) ? format(of(sums)) : "-"))));
  }

  showPath() {
    const steps = [];
    for (let at = this.view.account; at !== TOP; at = this.data.accounts[at][1]) {
      const [name] = this.data.accounts[at];
      steps.unshift(" › ", at === this.view.account ? name : this.link(at, name));
    }
    this.path.replaceChildren(steps.length ? this.link(TOP, "All") : "All", ...steps);
  }

  show() {
    const { parts, total } = addUp(this.data, this.view);
    this.showPath();
    this.table.tBodies[0].replaceChildren(...parts.map((part) => this.row(part)));
    this.table.tFoot.replaceChildren(this.row({ name: "Total", sums: total }));
    this.folded.replaceChildren(`The first ${ROWS_IN_SIGHT} of ${figureFormats.number(parts.length)}. `,
      element("u", {}, "Show all"));
    this.more.hidden = parts.length <= ROWS_IN_SIGHT;
    this.unfold.hidden = this.more.hidden;
    sortRows(this.table);
    searchRows(this.holder);
  }
}

const explorerData = document.getElementById("explorer-data");
if (explorerData) new Explorer(explorerData.parentNode, JSON.parse(explorerData.textContent));
