import { count, el, gib, limitList, opener, sentence, table, withProps } from "./dom.js";

const HUES = 12;
const MOST_ROWS = 16;
const MOST_PODS = 6;
const MOST_NOTES = 3;

const podKey = (pod) => `${pod.namespace}/${pod.name}`;
const distinct = (values) => [...new Set(values.filter(Boolean))];
const trouble = (device) => (device.overfilled ? "overfilled" : device.health === "healthy" ? "" : device.health);
const kinds = (pool) => distinct(pool.devices.flatMap((device) => [device.type, device.mode])).join(" · ");

/** From the name alone, so a namespace keeps its colour whichever others come and go. */
export function hue(namespace) {
  return `hue${[...namespace].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 65521, 0) % HUES}`;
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
    const segment = el(`i.${hue(pod.namespace)}.${pod.state}.${isDimmed(pod, view) ? "dim" : ""}`);
    segment.style.width = `${(pod.holds[dimension] / whole) * 100}%`;
    return withProps(segment, { title: podKey(pod) });
  });
  return withProps(el(`div.bar.${trouble(device) && "troubled"}`, segments),
    { role: "img", ariaLabel: `${device.id}: ${usage(device)} ${trouble(device)}` });
}

function chip(pod, view, detail = "") {
  return withProps(
    el(`span.chip.${isDimmed(pod, view) ? "dim" : ""}`, el(`i.${hue(pod.namespace)}`), el("span.whole", podKey(pod)), detail && " ", detail),
    { title: podKey(pod) });
}

function podsOf(pool) {
  return [...new Map(pool.devices.flatMap((device) => device.pods).map((pod) => [podKey(pod), pod])).values()];
}

/** Rows where a device's id means something, and a grid where there are many or the kubelet picks. */
function devices(pool, view) {
  if (pool.devices.length === 0) return null;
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
    el("p.faint", `${used} of ${count(pool.devices.length, pool.replicas ? "replica" : "device")} in use`,
      pool.replicatedCards > 0 && ` on ${count(pool.replicatedCards, "card")}`, size > 0 && `, ${gib(size)} GiB each`),
  ];
}

function room(pool, node) {
  if (pool.closed) return el("p.warn", node.troubles.length ? "Takes no new pods" : `${sentence(pool.closed)}.`);
  if (pool.largest.text) return el("p.room", "Room for ", limitList(pool.largest.text));
  if (pool.devices.every((device) => device.health !== "healthy")) return el("p.room", "No device is in service");
  return el("p.room", node.troubles.length || node.reservations.length ? "No room" : "Full");
}

function badges({ ready, cordoned, partition, troubles }) {
  const failed = troubles.some(({ code }) => code === "partitioning");
  const tone = failed ? "bad" : partition?.state !== "ready" ? "warn" : troubles.length ? "faint" : "good";
  return [
    !ready && el("span.badge.bad", "not Ready"),
    cordoned && el("span.badge.warn", "cordoned"),
    partition && (partition.profile || partition.state !== "ready") && el(`span.badge.${tone}`,
      [partition.profile, partition.state].filter(Boolean).join(" · ")),
  ];
}

function partitionRun({ partition }) {
  return partition?.step && el("p.faint", `Change to ${partition.target}: ${partition.step}. ${sentence(partition.note)}`);
}

/** The first few of a node's messages. */
function notes(spec, items, most = Infinity) {
  return items.length > 0 && el(spec,
    items.slice(0, most).map(({ message }) => el("li", `${sentence(message)}.`)),
    items.length > most && el("li", `And ${items.length - most} more.`));
}

const troubles = (node, most) => notes("ul.notes.troubles", node.troubles, most);
const plans = (node, most) => notes("ul.notes.plans", [...node.reservations, ...node.evictions], most);
/** Devices come and go during a repartition, which is no cause for alarm. */
const mood = (node) => (node.troubles.length ? "" : "calm");
const poolTitle = (pool) => el("p.pool", el("strong", pool.resource), el("span.faint", kinds(pool)));

export function card(node, view) {
  const pools = node.pools.map((pool) => {
    const wanted = (pod) => Number(!isDimmed(pod, view) && podKey(pod).includes(view.search.trim().toLowerCase()));
    const pods = podsOf(pool).sort((one, other) => wanted(other) - wanted(one));
    return el("section", poolTitle(pool), devices(pool, view),
      pods.length > 0 && el("p.chips", pods.slice(0, MOST_PODS).map((pod) => chip(pod, view)),
        pods.length > MOST_PODS && el("span.faint", `and ${pods.length - MOST_PODS} more`)),
      room(pool, node));
  });
  return el(`article.panel.card.${mood(node)}`,
    el("h3", opener("button.name", `node/${node.name}`, node.name), badges(node)),
    troubles(node, MOST_NOTES), pools, node.partition?.state !== "ready" && partitionRun(node), plans(node, MOST_NOTES));
}

export function nodeDetails(node, view) {
  const holds = (pod, pool) => el("span.faint", [
    pool.shared && `${gib(pod.holds.memoryBytes)} GiB`,
    pool.shared && pod.holds.cores > 0 && `${pod.holds.cores}% cores`,
    pod.state !== "running" && pod.state,
  ].filter(Boolean).join(", "));
  const pools = node.pools.map((pool) => el(`section.${mood(node)}`, poolTitle(pool), room(pool, node),
    pool.steered
      ? table(["Device", "Memory", "Cores", "Slots", "Health", "Pods"], pool.devices.map((device) => [
        [el("code", device.id), el("div.faint", distinct([device.type, device.mode]).join(" · "))],
        [bar(device, view), el("span.amount", usage(device))],
        el("span.amount", device.capacity.cores > 0 ? `${device.used.cores} / ${device.capacity.cores}` : "–"),
        el("span.amount", `${device.used.slots} / ${device.capacity.slots ?? "any"}`),
        el(trouble(device) ? "span.bad" : "span.good", trouble(device) || "healthy"),
        device.pods.map((pod) => el("div", chip(pod, view, holds(pod, pool)))),
      ]))
      : [devices(pool, view), el("p.faint", "The kubelet picks among these devices, so only their number is known."),
        el("p.chips", podsOf(pool).map((pod) => chip(pod, view)))]));
  return [el("p", badges(node)), troubles(node), partitionRun(node), plans(node), pools];
}
