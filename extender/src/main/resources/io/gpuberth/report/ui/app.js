import { change, follow, leaveDialog, state } from "./address.js";
import { get, watchStatus } from "./api.js";
import { watchClicks } from "./clicks.js";
import { byId, count, el, meter, number, openerOf, percent, redraw } from "./dom.js";
import { NodeMap } from "./map.js";
import { namespaceItem } from "./namespaces.js";
import { card, nodeDetails } from "./nodes.js";
import { explanation, pendingItem } from "./pods.js";

const PAGE_SIZE = 48;
const PENDING_SHOWN = 50;
const NAMESPACES_SHOWN = 50;
const REFRESH_MS = 2000;
const TYPING_MS = 150;
const SLOW_MS = 5000;
const FILTERS = ["search", "vendor", "namespace", "trouble"];

/** Why the page is not live: by Berth's status, and by the last refresh. Null until known, and empty when all is well. */
const problems = { status: null, refresh: null };
let nodeTotal = 0;
let shownList = "";
let openedFrom = "";
let round = new AbortController();
let timer;

const dialog = byId("dialog");
const open = (key) => key !== state.open && change({ open: key });
const map = new NodeMap(byId("map"), byId("map-note"), (name) => open(`node/${name}`));
const page = () => Number(state.page);
const filter = () => Object.fromEntries(FILTERS.map((name) => [name, state[name]]));
const view = () => ({ search: state.search, namespace: state.namespace });

function stateChanged({ wait, faults }) {
  byId("notice").textContent = faults.join(" ");
  if (byId("search").value !== state.search) byId("search").value = state.search;
  byId("trouble").ariaPressed = Boolean(state.trouble);
  syncDialog();
  refreshIn(wait);
}

/** Starts a new round, which cancels any that is under way. */
function refreshIn(wait, then = () => {}) {
  clearTimeout(timer);
  round.abort();
  round = new AbortController();
  const { signal } = round;
  timer = setTimeout(() => refresh(signal, then), wait);
}

async function refresh(signal, then) {
  const details = state.open && refreshDialog(signal);
  const slow = setTimeout(() => showProblem("refresh", "Berth is slow to answer."), SLOW_MS);
  const answers = await Promise.all([
    get("overview", {}, signal),
    get("map", filter(), signal),
    get("nodes", { ...filter(), offset: page() * PAGE_SIZE, limit: PAGE_SIZE }, signal),
    get("pending", { ...filter(), limit: PENDING_SHOWN }, signal),
    get("namespaces", { namespace: state.namespace, limit: NAMESPACES_SHOWN }, signal),
  ]).catch((error) => signal.aborted || showProblem("refresh", error.message));
  clearTimeout(slow);
  if (Array.isArray(answers) && !signal.aborted) {
    showProblem("refresh", "");
    show(...answers);
    then(...answers);
  }
  await details;
  if (!signal.aborted && !document.hidden) refreshIn(REFRESH_MS);
}

function show(overview, cells, nodes, pending, namespaces) {
  showOptions("vendor", overview.vendors.map((vendor) => vendor.name));
  showOptions("namespace", overview.namespaces);
  byId("trouble-count").textContent = number(overview.nodesInTrouble);
  byId("trouble").classList.toggle("bad", overview.nodesInTrouble > 0);
  redraw(byId("totals"), overview.vendors, () => overview.vendors.map(totalsTile));
  showNamespaces(namespaces);
  showPending(pending);
  map.show(cells.items);
  byId("scope").textContent = overview.nodeSelector
    && `Berth serves only ${overview.nodeSelector}, which leaves out ${number(overview.outsideNodes)} with devices`;
  showNodes(nodes, whyNone(overview));
}

function whyNone({ nodes, nodesInTrouble, vendors, namespaces }) {
  if (nodes === 0) return "No node has devices that Berth manages. berth doctor may say why.";
  if (state.trouble && nodesInTrouble === 0) return "No node is in trouble.";
  if (state.vendor && !vendors.some(({ name }) => name === state.vendor)) return `No node has devices of the vendor "${state.vendor}".`;
  if (state.namespace && !namespaces.includes(state.namespace)) return `The namespace "${state.namespace}" has no device pods.`;
  return "No node matches.";
}

function showNodes({ total, items }, none) {
  const first = page() * PAGE_SIZE;
  if (first > 0 && items.length === 0) {
    change({ page: "" }, { replace: true });
    byId("notice").textContent = "The list has no such page, so this is its first.";
    return;
  }
  nodeTotal = total;
  byId("node-title").textContent = state.trouble ? "Nodes in trouble" : "Nodes";
  byId("node-count").textContent = number(total);
  byId("pager").hidden = total <= PAGE_SIZE;
  byId("range").textContent = `${number(first + 1)}–${number(first + items.length)}`;
  byId("previous").ariaDisabled = first === 0;
  byId("next").ariaDisabled = byId("more").hidden = first + PAGE_SIZE >= total;
  redraw(byId("nodes"), [items, view(), none], () => (items.length ? items.map((node) => card(node, view())) : el("p.faint", none)));

  const list = JSON.stringify([filter(), first]);
  const main = document.querySelector("main");
  if (list !== shownList && main.getBoundingClientRect().top < 0) main.scrollIntoView();
  shownList = list;
}

/** Opens what the search names exactly, or else the first that it found. */
function openResult(overview, cells, nodes, pending) {
  const wanted = state.search.trim().toLowerCase();
  const found = [
    ...cells.items.map(({ name }) => `node/${name}`),
    ...pending.items.map(({ namespace, name }) => `pod/${namespace}/${name}`),
  ];
  if (!wanted) SHORTCUTS.n();
  else if (found.length > 0) open(found.find((key) => key.endsWith(`/${wanted}`)) ?? found[0]);
}

function showProblem(source, text) {
  problems[source] = text;
  const problem = problems.status || problems.refresh;
  const live = problems.status === "" && problems.refresh === "";
  const shown = problem ? `Not live. ${problem}` : live ? "Live" : "Connecting";
  const status = byId("status");
  status.className = problem ? "bad" : live ? "good" : "";
  if (status.textContent !== shown) status.textContent = shown;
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

function showNamespaces({ total, items }) {
  byId("usage-section").hidden = total === 0;
  byId("usage-count").textContent = number(total);
  redraw(byId("usage"), [total, items], () => [
    items.map(namespaceItem),
    total > items.length && el("li.faint", `${number(total - items.length)} more: choose a namespace to see it.`),
  ]);
}

function showPending({ total, items }) {
  byId("pending-count").textContent = number(total);
  redraw(byId("pending"), [total, items], () => [
    items.map(pendingItem),
    total === 0 && el("li.faint", state.search || state.vendor || state.namespace ? "None matches." : "No device pod is waiting."),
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

async function refreshDialog(signal) {
  const [kind, ...names] = state.open.split("/");
  const path = names.map(encodeURIComponent).join("/");
  const body = byId("dialog-body");
  try {
    const data = await get(kind === "pod" ? `pods/${path}/explanation` : `nodes/${path}`, {}, signal);
    if (!signal.aborted) redraw(body, [data, view()], () => (kind === "pod" ? explanation(data) : nodeDetails(data, view())));
  } catch (error) {
    if (!signal.aborted) redraw(body, error.message, () => el("p.bad", error.message));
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

const toggleTrouble = () => change({ trouble: state.trouble ? "" : "true", page: "" });

const SHORTCUTS = {
  "/": () => { byId("search").focus(); byId("search").select(); },
  t: toggleTrouble,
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
    refreshIn(0, openResult);
  } else if (Object.hasOwn(SHORTCUTS, event.key)) {
    SHORTCUTS[event.key]();
  } else if (!(list && moveWithin(list, event.key))) {
    return;
  }
  event.preventDefault();
});

dialog.addEventListener("close", () => {
  if (dialog.open) return;
  if (state.open) leaveDialog();
  openerOf(openedFrom, byId("page"))?.focus({ preventScroll: true });
});
byId("close").addEventListener("click", () => dialog.close());
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
byId("more").addEventListener("click", () => turnPage(1));
byId("trouble").addEventListener("click", toggleTrouble);
byId("search").addEventListener("input", (event) =>
  change({ search: event.target.value, page: "" }, { replace: true, wait: TYPING_MS }));
for (const name of ["vendor", "namespace"]) {
  byId(name).addEventListener("change", (event) => change({ [name]: event.target.value, page: "" }));
}
document.addEventListener("visibilitychange", () => document.hidden || refreshIn(0));
watchClicks(dialog, open);
follow(stateChanged);
watchStatus((problem) => showProblem("status", problem));
