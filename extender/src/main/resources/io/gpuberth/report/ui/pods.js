import { count, el, exact, limitList, number, opener, sentence, table } from "./dom.js";

const limits = (ask) => Object.entries(ask.limits).map(([name, amount]) => `${name}: ${amount}`).join(", ");

export function pendingItem(pod) {
  return el("li", opener("button.panel.pending", `pod/${pod.namespace}/${pod.name}`,
    el("strong", el("span.faint", `${pod.namespace}/`), el("span.whole", pod.name)),
    el("span.asks", limitList(pod.asks.map(limits).join("; "))),
    el("span", `${sentence(pod.reason)}.`)));
}

function amount(shown, asked) {
  const size = asked.memoryBytes > 0 ? exact(shown.memoryBytes, asked.memoryBytes) : count(shown.slots, "slot");
  return asked.cores > 0 ? `${size}, ${shown.cores}% cores` : size;
}

/** Devices that answer alike share a row, which matters at 64 partitions. */
function deviceTable(devices) {
  const alike = new Map();
  for (const device of devices) {
    const key = JSON.stringify({ ...device, id: "" });
    alike.set(key, [...(alike.get(key) ?? []), device]);
  }
  return table(["Device", "Container", "Asked", "Free", "Verdict"], [...alike.values()].map((group) => {
    const [device] = group;
    const shown = device.id.length > 10 ? 1 : 4;
    return [
      [el("code", group.slice(0, shown).map((each) => each.id).join(", ")),
        group.length > shown && ` and ${group.length - shown} more`],
      device.container,
      el("span.amount", amount(device.asked, device.asked)),
      el("span.amount", amount(device.free, device.asked)),
      el(device.reason ? "span.warn" : "span.good", device.message),
    ];
  }));
}

function nodeVerdict(node, nearestMiss) {
  return el("section",
    el("h3", opener("button.name", `node/${node.name}`, node.name),
      node.name === nearestMiss && el("span.badge.warn", "nearest miss"),
      node.fits && el("span.badge.good", "fits")),
    node.barriers.map((barrier) => el("p", `${sentence(barrier.message)}.`)),
    node.devices.length > 0 && deviceTable(node.devices));
}

const section = (title, items) => items.length > 0 && el("section", el("h3", title), items);

export function explanation(pod) {
  return [
    el(`p.summary.${pod.verdict}`, pod.summary),
    section("What would make it fit", [
      ...pod.causes.map((cause) => el("p.remedy", `${sentence(cause.message)}. ${cause.remedy}`)),
      ...pod.remedies.map((remedy) => el("p.remedy", remedy.message)),
    ]),
    section("Preemption", pod.preemption.message ? [el("p", pod.preemption.message)] : []),
    section("Not judged", pod.notJudged.map((part) => el("p", `${sentence(part)}.`))),
    section("Asks", [
      ...pod.asks.map((ask) => el("p", `${ask.container}: `, limitList(limits(ask)))),
      ...Object.entries(pod.annotations).map(([key, value]) => el("p", "annotation ", el("code", `${key}: ${value}`))),
    ]),
    section(`${number(pod.nodesFitting)} of ${count(pod.nodesJudged, "node")} fit`, pod.tally.map((each) =>
      el("p", el("span.count", number(each.nodes)), ` ${sentence(each.message)} `,
        each.outside && el("span.badge", "outside Berth")))),
    pod.nodes.map((node) => nodeVerdict(node, pod.nearestMiss)),
    section("The scheduler last said", pod.schedulerMessage ? [el("p.faint", pod.schedulerMessage)] : []),
  ];
}
