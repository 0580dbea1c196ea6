/* The portal's accounts, and what operators look after. */
/* global PAGE_ROWS, visitor, ask, make, link, section, tiles, table, pager, pagedTable, searchField */
/* global choice, countOf, unitsText, timeText, withDecimals, figureFormats, jobColumn, stateColumn */
/* global inUnits, startText */
/* exported accountsView, accountView, operationsView */

const PERIODS = [["", "The last 30 days"], ["7", "The last 7 days"], ["365", "The last 365 days"],
  ["all", "All time"]];

function note(text) {
  return make("p", { class: "note" }, text);
}

function runsOutText(funds) {
  if (funds.balance <= 0) return "It has run out";
  return funds.runs_out ? timeText(funds.runs_out) : "Not in sight";
}

async function accountsView(place) {
  const { accounts } = await ask("bank-balance");
  const wanted = (place.search || "").trim().toLowerCase();
  const rows = accounts.filter((funds) => funds.account.toLowerCase().includes(wanted));
  const columns = [
    ["Account", (funds) => link({ view: "account", name: funds.account }, funds.account), "text long"],
    ["Balance", (funds) => unitsText(funds.balance)], ["Runs out", runsOutText],
    ["Available", (funds) => unitsText(funds.available)],
    ["Spent a day", (funds) => unitsText(funds.spent_per_day)],
  ];
  return [section("accounts", "Accounts",
    make("p", { class: "lead" }, `The units of ${countOf(accounts.length, "account")} are open to you.`),
    accounts.length > 1 && make("div", { class: "controls" }, searchField(place, "Account")),
    rows.length > 0 && pagedTable(place, "skip", columns, rows, (funds) => funds.account))];
}

function outlook(funds) {
  const has = `${funds.account} has ${inUnits(unitsText(funds.balance))}`;
  if (funds.balance <= 0) return `${has}, so it has run out.`;
  return funds.runs_out ? `${has}. At its recent rate they run out on ${timeText(funds.runs_out)}.`
    : `${has}. At its recent rate they will not run out.`;
}

function spendingPart(place, users) {
  const total = users.reduce((sum, row) => sum + row.units, 0);
  const columns = [
    ["User", (row) => row.user || "(idle reservations)", "text long"],
    ["Units", (row) => unitsText(row.units)],
    ["Share", (row) => (total > 0 ? figureFormats.fraction(row.units / total) : "")],
    ["Runs", (row) => withDecimals(row.runs, 0)],
  ];
  return section("spending", "Who spent it",
    make("div", { class: "controls" }, choice(place, "days", "Period", PERIODS),
      `${inUnits(unitsText(total))} in all, less refunds`,
      link({ view: "jobs", whose: "all", account: place.name }, "The account's jobs")),
    users.length > 0 && pagedTable(place, "skip", columns, users, (row) => row.user || "-"));
}

async function accountView(place) {
  const from = place.days === "all" ? null : String(visitor.now - 86400 * Number(place.days || 30));
  const [{ accounts: [funds] }, { users }] = await Promise.all([
    ask("bank-balance", { account: place.name }), ask("bank-spending", { account: place.name, from })]);
  const deposits = [["Units left", (deposit) => unitsText(deposit.amount), "text"],
    ["Valid from", (deposit) => timeText(deposit.valid_from) || "Now"],
    ["Valid until", (deposit) => timeText(deposit.valid_until) || "No end"]];
  return [
    section("account", `Account ${funds.account}`, make("p", { class: "lead" }, outlook(funds))),
    tiles([["Balance", funds.balance], ["Held for running jobs", funds.held], ["Available", funds.available],
      ["Waiting jobs, at their limits", funds.queued], ["Spent a day", funds.spent_per_day]]
      .map(([label, units]) => [label, unitsText(units)])),
    spendingPart(place, users),
    funds.deposits.length > 0 && section("deposits", "Deposits",
      table(deposits, funds.deposits, (deposit) => `${deposit.valid_from} ${deposit.valid_until}`)),
  ];
}

function allowedText(allow) {
  return Object.entries(allow).map(([kind, names]) => `${kind}: ${names.join(", ")}`).join("; ") || "Nobody";
}

const RESERVATION_COLUMNS = [
  ["Reservation", (row) => row.name, "text long"],
  ["Next from", (row) => (row.active ? "In force" : timeText(row.next_start))],
  ["Until", (row) => timeText(row.next_end) || "No end"], ["Recurs", (row) => (row.weekdays ? "Yes" : "No")],
  ["CPUs", (row) => withDecimals(row.cpus, 0)], ["Nodes", (row) => row.nodes, "text long"],
  ["For", (row) => allowedText(row.allow), "text long"],
];

const DRAINED_COLUMNS = [
  ["Node", (node) => node.name, "text"], ["Reason", (node) => node.reason || "None was given", "text long"],
  ["CPUs in use", (node) => `${node.cpus_used} of ${node.cpus}`],
];

function plannedEnd(job) {
  const startS = job.start || job.booked_start || job.estimated_start;
  return startS && job.time_limit_s ? timeText(startS + job.time_limit_s) : "";
}

function nodesText(job) {
  return job.node_list || job.booked_nodes || (job.booked_start ? "chosen at its start" : "");
}

const PLAN_COLUMNS = [
  jobColumn, ["Start", startText], ["Ends by", plannedEnd],
  ["Nodes", nodesText, "text long"],
  ["CPUs", (job) => withDecimals(job.cpus, 0)], ["User", (job) => job.user, "text"], stateColumn,
];

function planPart(place, name, heading, found) {
  return section(name, heading, found.unfinished === 0 ? note("There are none.") : [
    table(PLAN_COLUMNS, found.jobs, (job) => job.label),
    pager(place, name, found.jobs.length, found.has_more, ` of ${withDecimals(found.unfinished, 0)}`)]);
}

async function operationsView(place) {
  const jobs = (state, skip) => ask("jobs", { state, skip: Number(skip || 0), count: PAGE_ROWS });
  const [allReservations, nodes, waiting, running] = await Promise.all([
    ask("reservations"), ask("nodes"), jobs("PENDING", place.plan), jobs("RUNNING", place.running)]);
  const reservations = allReservations.filter((row) => !row.over).sort((a, b) => a.next_start - b.next_start);
  const drained = nodes.filter((node) => node.drained);
  const inForce = reservations.filter((row) => row.active).length;
  const part = (name, heading, columns, rows) => section(name, heading,
    rows.length ? pagedTable(place, name, columns, rows, (row) => row.name) : note("There are none."));
  return [
    section("operations", "Operations", make("p", { class: "lead" },
      `Drained: ${withDecimals(drained.length, 0)} of ${countOf(nodes.length, "node")}. ` +
      `In force: ${inForce} of ${countOf(reservations.length, "reservation")}.`)),
    part("drained", "Drained nodes", DRAINED_COLUMNS, drained),
    part("reservations", "Reservations", RESERVATION_COLUMNS, reservations),
    planPart(place, "plan", "The plan: waiting jobs, in the queue's order", waiting),
    planPart(place, "running", "Running jobs", running),
  ];
}
