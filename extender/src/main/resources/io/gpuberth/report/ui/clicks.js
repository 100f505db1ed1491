const DRAG_PX = 6;
const DOUBLE_CLICK_MS = 350;

/** Tells the clicks that open or close something from the drags and double clicks that select text. */
export function watchClicks(dialog, open) {
  let press = null;
  let timer;
  document.addEventListener("pointerdown", (event) => {
    clearTimeout(timer);
    press = event;
  });
  document.addEventListener("click", (event) => {
    const byMouse = event.detail > 0 && press?.pointerType === "mouse";
    if (byMouse && (event.detail > 1 || Math.hypot(event.x - press.x, event.y - press.y) > DRAG_PX)) return;
    const button = event.target.closest("[data-open]");
    const card = event.target.closest(".card")?.querySelector("[data-open]");
    if (button) {
      open(button.dataset.open);
    } else if (card) {
      timer = setTimeout(() => getSelection().isCollapsed && open(card.dataset.open), byMouse ? DOUBLE_CLICK_MS : 0);
    } else if (event.target === dialog && press?.target === dialog) {
      dialog.close();
    }
  });
}
