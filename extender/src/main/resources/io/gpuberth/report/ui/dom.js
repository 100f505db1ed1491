export const byId = (id) => document.getElementById(id);

/** Builds "tag.class.class". Strings among the children become text nodes, so no name can turn into markup. */
export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const withProps = Object.assign;

/** A button that opens a dialog. Its key finds it again after a redraw. */
export function opener(spec, key, ...children) {
  const button = el(spec, children);
  button.dataset.open = key;
  return button;
}

const drawn = new WeakMap();

/** Redraws only when the data has changed, and then keeps the keyboard's place. */
export function redraw(container, data, build) {
  const signature = JSON.stringify(data);
  if (drawn.get(container) === signature) return;
  drawn.set(container, signature);
  const key = container.contains(document.activeElement) && document.activeElement.dataset.open;
  container.replaceChildren(...[build()].flat(Infinity).filter(Boolean));
  if (key) (openerOf(key, container) ?? container.querySelector("[data-open]"))?.focus({ preventScroll: true });
}

export const openerOf = (key, within = document) =>
  [...within.querySelectorAll("[data-open]")].find((each) => each.dataset.open === key);

/** On a phone each row is a block, in which the style sheet puts a cell's title before it. */
export function table(titles, rows) {
  const labelled = (content, column) => {
    const cell = el("td", el("div", content));
    cell.dataset.title = titles[column];
    return cell;
  };
  return el("table",
    el("thead", el("tr", titles.map((title) => withProps(el("th", title), { scope: "col" })))),
    el("tbody", rows.map((row) => el("tr", row.map(labelled)))));
}

/** Limits such as "a: 1, b: 2", which wrap between one and the next. */
export const limitList = (text) => text.split(/(?<=[,;]) /).map((limit) => [el("code", limit), " "]);

export function meter(share) {
  const fill = el("i");
  fill.style.width = `${Math.min(1, share) * 100}%`;
  return el("div.bar.meter", fill);
}

const MIB = 2 ** 20;
const GIB = 2 ** 30;
export const gib = (bytes) => String(Math.round((bytes / GIB) * 10) / 10);
export const exact = (bytes, like = bytes) =>
  bytes % GIB === 0 && like % GIB === 0 ? `${bytes / GIB} GiB` : `${bytes / MIB} MiB`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
