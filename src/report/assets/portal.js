/* The portal: logging in, finding the view that the address names, and acting on what is clicked. */
/* global patch, keepFresh, pauseAfterMs, visitor, ask, make, link, section, sentence, timeText */
/* global jobsView, jobView, accountsView, accountView, operationsView */

const VIEWS = new Map([["jobs", jobsView], ["job", jobView], ["accounts", accountsView],
  ["account", accountView], ["operations", operationsView]]);
const TYPING_PAUSE_MS = 150;

const portal = { root: document.getElementById("portal"), count: 0, timer: 0, message: "" };

function currentPlace() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/* Without a new entry in the browser's history. An empty value is left out. */
function changePlace(changes) {
  const entries = Object.entries({ ...currentPlace(), ...changes }).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(entries)}`);
}

function navigation(place) {
  const tab = (view, text) =>
    link({ view }, text, { "aria-current": view.startsWith(place.view || "jobs") && "page" });
  return make("nav", {}, visitor.user && [tab("jobs", "Jobs"), tab("accounts", "Accounts")],
    visitor.operator && tab("operations", "Operations"), make("a", { href: "./" }, "The cluster's totals"),
    visitor.user && visitor.key && make("button", { class: "who", "data-logout": "" }, "Log out"));
}

async function viewOf(place) {
  try {
    Object.assign(visitor, await ask("whoami"));
    return await (VIEWS.get(place.view) || jobsView)(place);
  } catch (error) {
    if (!error.status) throw error;
    if (error.status === 401) Object.assign(visitor, { user: null, operator: false });
    return [section("problem", "Nothing to show", make("p", {}, sentence(error.message)))];
  }
}

function say(message) {
  portal.status.textContent = message && sentence(message);
}

function refreshIn(pauseMs) {
  clearTimeout(portal.timer);
  portal.timer = setTimeout(refresh, pauseMs);
}

/* An answer that a later question has overtaken is dropped. */
async function refresh() {
  clearTimeout(portal.timer);
  const count = ++portal.count;
  const beganMs = performance.now();
  const place = currentPlace();
  const parts = await viewOf(place).catch((error) => error);
  if (count !== portal.count) return;
  say(parts instanceof Error ? parts.message : portal.message);
  if (!(parts instanceof Error)) {
    patch(portal.root, [navigation(place), ...parts.filter(Boolean)]);
    document.querySelector("header p").textContent = visitor.user
      ? `As ${visitor.user}, from the scheduler at ${timeText(visitor.now)} (${visitor.timezone})` : "";
  }
  if (!document.hidden) refreshIn(pauseAfterMs(beganMs));
}

async function change(name) {
  const reply = await ask(name, { jobs: [currentPlace().id] });
  return [...reply.problems, ...reply.notes].map((line) => line.message).join(" ");
}

async function onClick(event) {
  const button = event.target.closest("button");
  if (!button || button.getAttribute("aria-disabled") === "true") return;
  portal.message = "";
  if (button.dataset.set) {
    changePlace({ [button.dataset.set]: button.value });
  } else if (button.dataset.change) {
    portal.message = await change(button.dataset.change).catch((error) => error.message);
    changePlace({ sure: "" });
  } else {
    portal.message = await ask("logout").then(() => "", (error) => error.message);
    visitor.key = null;
  }
  refresh();
}

function onInput({ target }) {
  changePlace({ [target.name]: target.value, skip: "" });
  portal.count++;
  refreshIn(TYPING_PAUSE_MS);
}

async function arrive() {
  const token = currentPlace().login;
  portal.message = "";
  changePlace({ login: "", sure: "" });
  try {
    if (token) visitor.key = (await ask("session", { token })).key;
  } catch (error) {
    portal.message = error.message;
  }
  await refresh();
}

if (portal.root) {
  visitor.reasons = JSON.parse(document.getElementById("reasons").textContent);
  portal.status = document.body.appendChild(make("p", { role: "status" }));
  portal.root.addEventListener("click", onClick);
  portal.root.addEventListener("input", (event) => event.target.matches("input") && onInput(event));
  portal.root.addEventListener("change", (event) => event.target.matches("select") && onInput(event), true);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  window.addEventListener("hashchange", () => arrive().then(() => window.scrollTo(0, 0)));
  arrive();
} else {
  setTimeout(keepFresh, pauseAfterMs(performance.now()));
}
