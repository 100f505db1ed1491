import { count, el, gib, opener, sentence, table, withProps } from "./dom.js";

const HUES = 8;
const MOST_ROWS = 16;
const MOST_PODS = 6;

const podKey = (pod) => `${pod.namespace}/${pod.name}`;
const distinct = (values) => [...new Set(values.filter(Boolean))];
const trouble = (device) => (device.overfilled ? "overfilled" : device.health === "healthy" ? "" : device.health);
const kinds = (pool) => distinct(pool.devices.flatMap((device) => [device.type, device.mode])).join(" · ");

/** The same namespace has the same colour on every card. */
function hue(namespace, view) {
  return `hue${Math.max(0, view.namespaces.indexOf(namespace)) % HUES}`;
}

function isDimmed(pod, view) {
  return view.namespace !== "" && pod.namespace !== view.namespace;
}

function usage({ used, capacity }) {
  return capacity.memoryBytes > 0
    ? `${gib(used.memoryBytes)} / ${gib(capacity.memoryBytes)} GiB`
    : `${used.slots} / ${capacity.slots} slots`;
}

function bar(device, view) {
  const dimension = device.capacity.memoryBytes > 0 ? "memoryBytes" : "slots";
  const whole = Math.max(device.capacity[dimension], device.used[dimension]);
  const segments = device.pods.map((pod) => {
    const segment = el(`i.${hue(pod.namespace, view)}.${pod.state}.${isDimmed(pod, view) ? "dim" : ""}`);
    segment.style.width = `${(pod.holds[dimension] / whole) * 100}%`;
    return withProps(segment, { title: podKey(pod) });
  });
  return withProps(el(`div.bar.${trouble(device) && "troubled"}`, segments),
    { role: "img", ariaLabel: `${device.id}: ${usage(device)} ${trouble(device)}` });
}

function chip(pod, view, detail = "") {
  return withProps(
    el(`span.chip.${isDimmed(pod, view) ? "dim" : ""}`, el(`i.${hue(pod.namespace, view)}`), podKey(pod), detail),
    { title: podKey(pod) });
}

function podsOf(pool) {
  return [...new Map(pool.devices.flatMap((device) => device.pods).map((pod) => [podKey(pod), pod])).values()];
}

/** Rows where a device's id means something, and a grid where there are many or the kubelet picks. */
function devices(pool, view) {
  if (pool.steered && pool.devices.length <= MOST_ROWS) {
    return el("div.rows", pool.devices.map((device) => [
      withProps(el("span.id", device.id), { title: device.id }),
      bar(device, view),
      trouble(device) ? el("span.amount.bad", trouble(device)) : el("span.amount", usage(device)),
    ]));
  }
  const size = pool.devices[0]?.capacity.memoryBytes;
  const used = pool.devices.filter((device) => device.fill > 0).length;
  return [
    el("div.grid", pool.devices.map((device) => bar(device, view))),
    el("p.faint", `${used} of ${count(pool.devices.length, pool.replicas ? "replica" : "device")} in use`, size > 0 && `, ${gib(size)} GiB each`),
  ];
}

function room(pool) {
  if (pool.closed) return el("p.warn", `${sentence(pool.closed)}.`);
  const limits = pool.largest.text.split(/(?<=,) /).filter(Boolean);
  return el("p.room", limits.length ? ["Room for", limits.map((limit) => [" ", el("code", limit)])] : "Full");
}

function badges({ cordoned, partition }) {
  return [
    cordoned && el("span.badge.warn", "cordoned"),
    partition && el(`span.badge.${{ ready: "good", repartitioning: "warn" }[partition.state] ?? "bad"}`,
      [partition.profile, partition.state].filter(Boolean).join(" · ")),
  ];
}

function partitionRun({ partition }) {
  return partition?.step && el("p.faint", `Change to ${partition.target}: ${partition.step}. ${sentence(partition.note)}`);
}

const faults = (node) => node.faults.map((fault) => el("p.bad", sentence(fault)));
const poolTitle = (pool) => el("p.pool", el("strong", pool.resource), el("span.faint", kinds(pool)));

export function card(node, view) {
  const pools = node.pools.map((pool) => {
    const wanted = (pod) => Number(!isDimmed(pod, view) && podKey(pod).includes(view.search.trim().toLowerCase()));
    const pods = podsOf(pool).sort((one, other) => wanted(other) - wanted(one));
    return el("section", poolTitle(pool), devices(pool, view),
      pods.length > 0 && el("p.chips", pods.slice(0, MOST_PODS).map((pod) => chip(pod, view)),
        pods.length > MOST_PODS && el("span.faint", `and ${pods.length - MOST_PODS} more`)),
      room(pool));
  });
  return el("article.panel.card",
    el("h3", opener("button.name", `node/${node.name}`, node.name), badges(node)),
    pools, node.partition?.state !== "ready" && partitionRun(node), faults(node));
}

export function nodeDetails(node, view) {
  const holds = (pod, pool) => el("span.faint", [
    pool.shared && `${gib(pod.holds.memoryBytes)} GiB`,
    pool.shared && pod.holds.cores > 0 && `${pod.holds.cores}% cores`,
    pod.state !== "running" && pod.state,
  ].filter(Boolean).join(", "));
  const pools = node.pools.map((pool) => el("section", poolTitle(pool), room(pool),
    pool.steered
      ? table(["Device", "Memory", "Cores", "Slots", "Health", "Pods"], pool.devices.map((device) => [
        [el("code", device.id), el("div.faint", distinct([device.type, device.mode]).join(" · "))],
        [bar(device, view), usage(device)],
        device.capacity.cores > 0 ? `${device.used.cores} / ${device.capacity.cores}` : "–",
        `${device.used.slots} / ${device.capacity.slots ?? "any"}`,
        el(trouble(device) ? "span.bad" : "span.good", trouble(device) || "healthy"),
        device.pods.map((pod) => el("div", chip(pod, view, holds(pod, pool)))),
      ]))
      : [devices(pool, view), el("p.faint", "The kubelet picks among these devices, so only their number is known."),
        el("p.chips", podsOf(pool).map((pod) => chip(pod, view)))]));
  return [el("p", badges(node)), partitionRun(node), faults(node), pools];
}
