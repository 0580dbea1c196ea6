/* The portal's list of jobs, and its page of one. */
/* global PAGE_ROWS, visitor, ask, askOrExplain, make, link, section, facts, table, pager, searchField */
/* global choice, countOf, inUnits, sizeText, timeText, withDecimals, figureFormats */
/* exported jobsView, jobView, jobColumn, stateColumn, startText, sentence */

const STATES = {
  PENDING: "Waiting", RUNNING: "Running", COMPLETED: "Completed", FAILED: "Failed", CANCELLED: "Cancelled",
  TIMEOUT: "Out of time", OUT_OF_MEMORY: "Out of memory", PREEMPTED: "Preempted", NODE_FAIL: "Node failed",
};

function sentence(text) {
  return text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

function stateText(job) {
  const paused = job.suspended_since && "Suspended";
  const state = job.stopping ? "Stopping" : paused || STATES[job.state] || job.state;
  const reason = visitor.reasons[job.reason];
  return reason && job.state === "PENDING" ? `${state}: ${reason}` : state;
}

function spanText(seconds) {
  return seconds === null ? "" : figureFormats.duration(seconds);
}

function startText(job) {
  if (job.booked_start) return `booked for ${timeText(job.booked_start)}`;
  return job.estimated_start ? `about ${timeText(job.estimated_start)}` : timeText(job.start);
}

function chargeText(job) {
  const isKnown = job.run_count && job.state !== "RUNNING" && job.charge !== null;
  return isKnown ? withDecimals(job.charge, 6) : "";
}

const jobColumn = ["Job", (job) => link({ view: "job", id: job.label }, `${job.label} ${job.name || ""}`),
  "text long"];
const stateColumn = ["State", stateText, "text long"];

async function jobsView(place) {
  const found = await ask("jobs", {
    mine: !place.whose, account: place.account, state: place.state, search: place.search,
    skip: Number(place.skip || 0), count: PAGE_ROWS,
  });
  const columns = [
    jobColumn, stateColumn, ...place.whose ? [["User", (job) => job.user, "text"]] : [],
    ["Start", startText],
    ["Ran for", (job) => spanText(job.runtime_s)], ["CPUs", (job) => withDecimals(job.cpus, 0)],
    ["Account", (job) => job.account, "text"], ["Charge", chargeText],
  ];
  const isNarrowed = place.search || place.state || place.account;
  const whose = isNarrowed ? "Of the jobs that match" : `Of ${place.whose ? "all" : "your"} jobs`;
  const lead = `${whose}, ${withDecimals(found.unfinished, 0)} ${found.unfinished === 1
    ? "waits or runs" : "wait or run"}.`;
  return [section("jobs", place.account ? `Jobs of ${place.account}` : "Jobs",
    make("p", { class: "lead" }, found.jobs.length ? lead : "No job was found."),
    make("div", { class: "controls" }, searchField(place, "Id, name or account"),
      choice(place, "state", "State", [["", "Any state"], ...Object.entries(STATES)]),
      choice(place, "whose", "Whose jobs", [["", "Mine"], ["all", "Everybody's"]])),
    found.jobs.length > 0 && table(columns, found.jobs, (job) => job.label),
    pager(place, "skip", found.jobs.length, found.has_more))];
}

function actions(job, place) {
  const mayChange = job.user === visitor.user || visitor.operator || visitor.coordinator;
  const button = (key, attributes, text) => make("button", { "data-key": key, ...attributes }, text);
  if (!mayChange || job.end !== null) return null;
  return make("div", { class: "controls" },
    job.state === "PENDING" && button("hold",
      { class: "action", "data-change": job.held ? "release" : "hold" }, job.held ? "Release" : "Hold"),
    place.sure
      ? [button("cancel", { class: "action", "data-set": "sure", value: "" }, "Keep it"),
        button("sure", { class: "action grave", "data-change": "cancel" }, "Yes, cancel it")]
      : button("cancel", { class: "action grave", "data-set": "sure", value: "1" }, "Cancel"));
}

function startLines(why) {
  if (why.state !== "PENDING") return [];
  if (!why.estimated_start) return ["There is no estimate of its start."];
  const lines = [`Estimated start: ${timeText(why.estimated_start)}, if nothing new arrives.`];
  if (!why.start_range) return lines;
  const range = `between ${timeText(why.start_range[0])} and ${timeText(why.start_range[1] + 59)}`;
  return [...lines, why.range_is_learnt
    ? `Going by past estimates: most likely ${timeText(why.likely_start)}, four times in five ${range}.`
    : `With too few past estimates to go by, expect it ${range}.`];
}

function whyList(why) {
  const lines = [...why.explanation.split("\n").filter(Boolean), ...startLines(why),
    ...why.advice.map((advice) => `Advice: ${advice}`)];
  return make("ul", { id: "why" }, lines.map((line) => make("li", {}, line)));
}

function jobFacts(job) {
  const money = job.currency && job.money ? ` (${withDecimals(job.money, 2)} ${job.currency})` : "";
  const size = [countOf(job.cpus, "CPU"), job.gpus && countOf(job.gpus, "GPU"),
    job.memory_mib && sizeText(job.memory_mib)];
  return facts([
    ["User", job.user], ["Account", job.account], ["Partition", job.partition], ["QOS", job.qos],
    ["Size", size.filter(Boolean).join(", ")], ["Nodes", job.node_list],
    ["Time limit", spanText(job.time_limit_s) || "None"], ["Submitted", timeText(job.submit)],
    ["Started", timeText(job.start)], ["Ended", timeText(job.end)], ["Ran for", spanText(job.runtime_s)],
    ["Exit code", job.exit_code !== null && String(job.exit_code)],
    ["Charge", chargeText(job) && inUnits(chargeText(job)) + money],
    ["Command", (job.command || []).join(" ")], ["Directory", job.directory], ["Comment", job.comment],
  ]);
}

function efficiencyPart(efficiency) {
  const number = figureFormats.number;
  const rows = [["cpu", "CPUs", number], ["memory", "Memory", sizeText], ["gpu", "GPUs", number]]
    .filter(([key]) => efficiency[key]).map(([key, name, format]) => ({ name, format, ...efficiency[key] }));
  const columns = [["Of", (row) => row.name, "text"],
    ["Efficiency", (row) => figureFormats.fraction(row.fraction)], ["Held", (row) => row.format(row.held)],
    ["Used", (row) => row.format(row.used)], ["Would have sufficed", (row) => row.format(row.sufficient)]];
  return rows.length
    ? table(columns, rows, (row) => row.name) : make("p", { class: "note" }, "Its use was not measured.");
}

function outputPart(id, heading, output) {
  if (output.problem) return section(id, heading, make("p", { class: "note" }, sentence(output.problem)));
  const rest = output.skipped_bytes
    ? `, without its first ${countOf(output.skipped_bytes, "byte")}; mete logs has it all` : "";
  return section(id, heading, make("p", { class: "note" }, output.path + rest),
    make("pre", { tabindex: 0 }, output.text || "(empty)"));
}

async function jobView(place) {
  const terms = { job: place.id };
  const job = await ask("show", terms);
  if (job.tasks) return jobsView({ ...place, search: place.id, whose: "all" });
  const hasOutput = job.run_count > 0 && job.output;
  const [why, efficiency, output, errors] = await Promise.all([
    ask("why", terms), job.end !== null && job.run_count > 0 && askOrExplain("efficiency", terms),
    hasOutput && askOrExplain("output", terms),
    hasOutput && job.error !== job.output && askOrExplain("output", { ...terms, stderr: true }),
  ]);
  return [
    section("job", `Job ${job.label} ${job.name || ""}`, make("p", { class: "lead" }, `${stateText(job)}.`),
      whyList(why), actions(job, place)),
    section("facts", "Its terms", jobFacts(job)),
    efficiency && section("efficiency", "Efficiency", efficiencyPart(efficiency)),
    output && outputPart("output", "Output", output), errors && outputPart("errors", "Errors", errors),
  ];
}
