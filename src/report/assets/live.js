/* Keeping a page up to date without moving it, its focus or what is being typed. */
/* exported patch, keepFresh, pauseAfterMs */

const LEAST_PAUSE_MS = 3000;
const PAUSE_FACTOR = 10;

/* A busy scheduler is asked less often. */
function pauseAfterMs(beganMs) {
  return Math.max(LEAST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - beganMs));
}

function keyOf(node) {
  const key = node.nodeType === Node.ELEMENT_NODE && (node.getAttribute("data-key") || node.id);
  return `${node.nodeName} ${key || ""}`;
}

function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function patchNode(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const { value } = fresh;
  patchAttributes(old, fresh);
  patchChildren(old, Array.from(fresh.childNodes));
  if (old.matches("select, input[type=search]") && old !== document.activeElement) old.value = value;
}

/* Nodes are paired by name and key, in order, and only those that differ are touched. */
function patchChildren(parent, children) {
  const spare = new Map();
  for (const old of Array.from(parent.childNodes).reverse()) {
    if (!spare.has(keyOf(old))) spare.set(keyOf(old), []);
    spare.get(keyOf(old)).push(old);
  }
  const wanted = children.map((fresh) => {
    const old = (spare.get(keyOf(fresh)) || []).pop();
    if (old) patchNode(old, fresh);
    return old || fresh;
  });
  for (const unused of spare.values()) unused.forEach((old) => old.remove());
  let place = parent.firstChild;
  for (const node of wanted) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

function patch(parent, children) {
  const focused = document.activeElement;
  patchChildren(parent, children);
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
}

/* For a page that the scheduler writes whole. */
async function keepFresh() {
  const beganMs = performance.now();
  const subtitle = document.querySelector("header p");
  const stale = "Out of date, as the scheduler does not answer. ";
  try {
    if (!document.hidden) {
      const answer = await fetch(location.pathname);
      if (!answer.ok) throw new Error(answer.statusText);
      const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
      for (const part of ["header", "#findings", "nav", "main"]) {
        patch(document.querySelector(part), Array.from(fresh.querySelector(part).childNodes));
      }
    }
  } catch (error) {
    if (!subtitle.textContent.startsWith(stale)) subtitle.prepend(stale);
  }
  setTimeout(keepFresh, pauseAfterMs(beganMs));
}
