import { count, el, gib, meter, number } from "./dom.js";
import { hue } from "./nodes.js";

function heldRow(held) {
  const amounts = [
    count(Math.round(held.devices * 100) / 100, "device"),
    held.memoryBytes > 0 && `${gib(held.memoryBytes)} GiB`,
    held.cores > 0 && `${number(held.cores)}% cores`,
  ];
  return el("p.held",
    el("span.faint", [held.type || held.vendor, held.mode].filter(Boolean).join(" · ")),
    el("span.amount", amounts.filter(Boolean).join(", ")));
}

function quotaRow(quota) {
  return el("div.quota",
    el("p.held",
      el("span.faint", `Quota ${quota.name}: `, el("span.whole", quota.resource)),
      el(`span.amount.${quota.left === 0 ? "bad" : ""}`, `${number(quota.left)} of ${number(quota.hard)} left`)),
    meter(quota.hard ? quota.used / quota.hard : 1));
}

export function namespaceItem(namespace) {
  return el("li.panel",
    el("p.held",
      el("strong.chip", el(`i.${hue(namespace.name)}`), namespace.name),
      el("span.amount", count(namespace.pods, "pod"), namespace.pending > 0 && el("span.warn", `, ${number(namespace.pending)} Pending`))),
    namespace.held.map(heldRow),
    namespace.quotas.map(quotaRow));
}
