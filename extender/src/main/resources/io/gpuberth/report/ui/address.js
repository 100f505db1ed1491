/** All that the page shows follows from this, and it lives in the address, so a view can be passed on as a link. */
export const state = { search: "", vendor: "", namespace: "", trouble: "", page: "", open: "" };

const FORMS = {
  trouble: [/^(true|false)?$/, "trouble is true or false"],
  page: [/^\d{0,6}$/, "page is a whole number"],
  open: [/^((node|pod\/(?!\.+\/)[^/]+)\/(?!\.+$)[^/]+)?$/, "open is node/NAME or pod/NAMESPACE/NAME"],
};

let listener;
/** While the browser steps back through its history, the changes that must wait for it. */
let queued = null;

/** How many entries of the history lie since the dialog was last closed; 0 if it came open with the link. */
const depth = () => history.state?.depth ?? 0;

function address() {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  return query.size ? `#${query}` : location.pathname;
}

/** Each change is an entry in the history, except typing. So Back closes what was opened last. */
export function change(changes, { replace = false, wait = 0 } = {}) {
  if (queued) {
    queued.push(() => change(changes, { replace, wait }));
    return;
  }
  const deeper = changes.open && (!state.open || depth() > 0);
  Object.assign(state, changes);
  history[replace ? "replaceState" : "pushState"]({ depth: deeper ? depth() + 1 : 0 }, "", address());
  listener({ wait, faults: [] });
}

/** Steps back to the view from which the dialog was opened, so that Back does not open it again. */
export function leaveDialog() {
  if (queued) return;
  if (depth() === 0) {
    change({ open: "" }, { replace: true });
  } else {
    queued = [];
    history.go(-depth());
  }
}

function read() {
  const faults = [];
  for (const key of Object.keys(state)) state[key] = "";
  for (const [key, value] of new URLSearchParams(location.hash.slice(1))) {
    const [form, rule] = Object.hasOwn(state, key) ? FORMS[key] ?? [/^/] : [null, `the keys are ${Object.keys(state).join(", ")}`];
    if (form?.test(value)) state[key] = key === "trouble" && value === "false" ? "" : value;
    else faults.push(`The link's "${key}${value && "="}${value}" was ignored: ${rule}.`);
  }
  listener({ wait: 0, faults });
  const waiting = queued ?? [];
  queued = null;
  waiting.forEach((apply) => apply());
}

export function follow(onChange) {
  listener = onChange;
  addEventListener("popstate", read);
  read();
}
