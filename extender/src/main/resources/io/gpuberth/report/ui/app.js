import { byId, count, el, meter, number, openerOf, percent, redraw } from "./dom.js";
import { NodeMap } from "./map.js";
import { card, nodeDetails } from "./nodes.js";
import { explanation, pendingItem } from "./pods.js";

const PAGE_SIZE = 48;
const PENDING_SHOWN = 50;
const REFRESH_MS = 2000;
const TYPING_MS = 150;
const TIMEOUT_MS = 20000;
const FILTERS = ["search", "vendor", "namespace"];

/** All that the page shows follows from this, and it lives in the address, so a view can be passed on as a link. */
const state = { search: "", vendor: "", namespace: "", page: "", open: "" };
let namespaces = [];
let nodeTotal = 0;
let openedFrom = "";
let round = 0;
let timer;

const dialog = byId("dialog");
const map = new NodeMap(byId("map"), byId("map-note"), (name) => change({ open: `node/${name}` }));
const page = () => Math.max(0, Math.min(1e6, Number.parseInt(state.page, 10) || 0));
const view = () => ({ search: state.search, namespace: state.namespace, namespaces });

async function get(path, query = {}) {
  const reply = await fetch(`api/v1/${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.error ?? `status ${reply.status}`);
  return body;
}

function change(changes, wait = 0) {
  Object.assign(state, changes);
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `#${query}` : location.pathname);
  syncDialog();
  refreshIn(wait);
}

function readAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  for (const key of Object.keys(state)) state[key] = query.get(key) ?? "";
  byId("search").value = state.search;
  change({});
}

/** Starts a new round, which voids the answers of any that is under way. */
function refreshIn(wait) {
  clearTimeout(timer);
  const mine = ++round;
  timer = setTimeout(() => refresh(() => mine === round), wait);
}

async function refresh(isCurrent) {
  const filter = Object.fromEntries(FILTERS.map((name) => [name, state[name]]));
  const details = state.open && refreshDialog(isCurrent);
  try {
    const answers = await Promise.all([
      get("overview"),
      get("map", filter),
      get("nodes", { ...filter, offset: page() * PAGE_SIZE, limit: PAGE_SIZE }),
      get("pending", { ...filter, limit: PENDING_SHOWN }),
    ]);
    if (isCurrent()) show(...answers);
  } catch (error) {
    if (isCurrent()) showStatus("bad", `No answer from Berth (${error.message}); trying again`);
  }
  await details;
  if (isCurrent() && !document.hidden) refreshIn(REFRESH_MS);
}

function show(overview, cells, nodes, pending) {
  namespaces = overview.namespaces;
  nodeTotal = nodes.total;
  showStatus(overview.stale ? "warn" : "good", overview.stale ? `Not up to date: ${overview.stale}` : "Live");
  showOptions("vendor", overview.vendors.map((vendor) => vendor.name));
  showOptions("namespace", namespaces);
  redraw(byId("totals"), overview.vendors, () => overview.vendors.map(totalsTile));
  showQuotas(overview.quotas.filter((quota) => !state.namespace || quota.namespace === state.namespace));
  showPending(pending);
  map.show(cells.items);

  const first = page() * PAGE_SIZE;
  byId("node-count").textContent = number(nodes.total);
  byId("scope").textContent = overview.nodeSelector
    && `Berth serves only ${overview.nodeSelector}, which leaves out ${number(overview.outsideNodes)} with devices`;
  byId("pager").hidden = nodes.total <= PAGE_SIZE;
  byId("range").textContent = `${number(first + 1)}–${number(first + nodes.items.length)}`;
  byId("previous").ariaDisabled = first === 0;
  byId("next").ariaDisabled = first + PAGE_SIZE >= nodes.total;
  const none = overview.nodes ? "No node matches." : "No node has devices that Berth manages. berth doctor may say why.";
  redraw(byId("nodes"), [nodes.items, view(), none], () =>
    (nodes.items.length ? nodes.items.map((node) => card(node, view())) : el("p.faint", none)));
  if (first > 0 && nodes.items.length === 0) change({ page: "" });
}

function showStatus(tone, text) {
  const status = byId("status");
  status.className = tone;
  if (status.textContent !== text) status.textContent = text;
}

function showOptions(name, values) {
  const select = byId(name);
  const all = [...new Set([...values, state[name]])].filter(Boolean);
  const everything = select.options[0];
  redraw(select, all, () => [everything, all.map((value) => new Option(value, value))]);
  if (select.value !== state[name]) select.value = state[name];
}

function totalsTile(vendor) {
  return el("li.panel",
    el("p", el("strong", vendor.name), el("span.figure", percent(vendor.fill))),
    meter(vendor.fill),
    el("span.faint", `${count(vendor.devices, "device")} on ${count(vendor.nodes, "node")}`),
    vendor.devicesOutOfService > 0 && el("div.bad", `${number(vendor.devicesOutOfService)} out of service`));
}

function showQuotas(quotas) {
  byId("quota-section").hidden = quotas.length === 0;
  redraw(byId("quotas"), quotas, () => quotas.map((quota) => el("li.panel",
    el("strong", `${quota.namespace}/${quota.name}`),
    meter(quota.hard ? quota.used / quota.hard : 1),
    el("span.faint", `${number(quota.used)} of ${number(quota.hard)} ${quota.resource}`))));
}

function showPending({ total, items }) {
  byId("pending-count").textContent = number(total);
  redraw(byId("pending"), [total, items], () => [
    items.map(pendingItem),
    total === 0 && el("li.faint", FILTERS.some((name) => state[name]) ? "None matches." : "No device pod is waiting."),
    total > items.length && el("li.faint", `${number(total - items.length)} more: narrow the search to see them.`),
  ]);
}

function syncDialog() {
  const title = state.open.replace(/^\w+\//, "");
  if (state.open && (!dialog.open || byId("dialog-title").textContent !== title)) {
    byId("dialog-title").textContent = title;
    redraw(byId("dialog-body"), null, () => el("p.faint", "Loading"));
    if (!dialog.open) {
      openedFrom = document.activeElement.dataset.open;
      dialog.showModal();
    }
    byId("dialog-body").focus();
  } else if (!state.open && dialog.open) {
    dialog.close();
  }
}

async function refreshDialog(isCurrent) {
  const [kind, ...names] = state.open.split("/");
  const path = names.map(encodeURIComponent).join("/");
  const body = byId("dialog-body");
  try {
    const data = await get(kind === "pod" ? `pods/${path}/explanation` : `nodes/${path}`);
    if (isCurrent()) redraw(body, [data, view()], () => (kind === "pod" ? explanation(data) : nodeDetails(data, view())));
  } catch (error) {
    if (isCurrent()) redraw(body, error.message, () => el("p.bad", error.message));
  }
}

function turnPage(step) {
  const next = page() + step;
  if (next >= 0 && next * PAGE_SIZE < nodeTotal) change({ page: next ? String(next) : "" });
}

function moveWithin(list, key) {
  const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
  const buttons = [...list.querySelectorAll("[data-open]")];
  if (step) buttons[buttons.indexOf(document.activeElement) + step]?.focus();
  return Boolean(step);
}

const SHORTCUTS = {
  "/": () => { byId("search").focus(); byId("search").select(); },
  p: () => byId("pending").querySelector("button")?.focus(),
  m: () => byId("map").focus(),
  n: () => byId("nodes").querySelector("button")?.focus(),
  "[": () => turnPage(-1),
  "]": () => turnPage(1),
};

document.addEventListener("keydown", (event) => {
  if (dialog.open || event.metaKey || event.ctrlKey !== event.altKey) return;
  const list = event.target.closest("#nodes, #pending");
  if (event.target.matches("input, select")) {
    if (event.key !== "Enter" || event.target.id !== "search") return;
    SHORTCUTS.n();
  } else if (Object.hasOwn(SHORTCUTS, event.key)) {
    SHORTCUTS[event.key]();
  } else if (!(list && moveWithin(list, event.key))) {
    return;
  }
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-open]") ?? event.target.closest(".card")?.querySelector("[data-open]");
  if (button) change({ open: button.dataset.open });
  else if (event.target === dialog) dialog.close();
});

dialog.addEventListener("close", () => {
  if (dialog.open) return;
  change({ open: "" });
  openerOf(openedFrom, byId("page"))?.focus();
});
byId("close").addEventListener("click", () => dialog.close());
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
for (const name of FILTERS) {
  byId(name).addEventListener(name === "search" ? "input" : "change", (event) =>
    change({ [name]: event.target.value, page: "" }, name === "search" ? TYPING_MS : 0));
}
document.addEventListener("visibilitychange", () => document.hidden || refreshIn(0));
addEventListener("hashchange", readAddress);
readAddress();
