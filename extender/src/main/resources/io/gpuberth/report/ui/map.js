import { percent } from "./dom.js";

const MOST_HEIGHT = 190;
const MOST_PITCH = 26;
/** Browsers leave a much taller canvas blank. */
const MOST_PIXELS = 16000;

/** A finger cannot hit a small square, so there the squares stay large and the map scrolls. */
const byFinger = matchMedia("(pointer: coarse), (max-width: 600px)");

/** Every node as one square. A canvas, because thousands of elements would make each refresh slow. */
export class NodeMap {
  cells = [];
  cursor = 0;
  pitch = 0;
  columns = 1;

  constructor(canvas, note, open) {
    Object.assign(this, { canvas, note });
    const openCursor = () => this.cells[this.cursor] && open(this.cells[this.cursor].name);
    canvas.addEventListener("mousemove", (event) => this.pointAt(event));
    canvas.addEventListener("click", (event) => this.pointAt(event) && openCursor());
    canvas.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.columns, ArrowDown: this.columns,
        Home: -Infinity, End: Infinity }[event.key];
      if (step) this.moveTo(Math.max(0, Math.min(this.cells.length - 1, this.cursor + step)));
      else if (event.key === "Enter") openCursor();
      else return;
      event.preventDefault();
    });
    for (const name of ["focus", "blur", "mouseenter", "mouseleave"]) canvas.addEventListener(name, () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    addEventListener("resize", () => this.draw());
  }

  show(cells) {
    const name = this.cells[this.cursor]?.name;
    this.cells = cells;
    this.cursor = Math.max(0, cells.findIndex((cell) => cell.name === name));
    this.draw();
  }

  pointAt({ offsetX, offsetY }) {
    const column = Math.floor(offsetX / this.pitch);
    const index = Math.floor(offsetY / this.pitch) * this.columns + column;
    const hit = column < this.columns && index in this.cells;
    if (hit && index !== this.cursor) this.moveTo(index);
    return hit;
  }

  moveTo(index) {
    this.cursor = index;
    const frame = this.canvas.parentElement;
    const top = Math.floor(index / this.columns) * this.pitch;
    if (top + this.pitch <= frame.scrollTop || top >= frame.scrollTop + frame.clientHeight) frame.scrollTop = top;
    this.draw();
  }

  draw() {
    const { canvas, cells } = this;
    const width = canvas.clientWidth;
    const fitting = Math.floor(Math.sqrt((width * MOST_HEIGHT) / Math.max(1, cells.length)));
    const pitch = byFinger.matches ? MOST_PITCH : Math.max(6, Math.min(MOST_PITCH, fitting));
    const columns = Math.max(1, Math.floor(width / pitch));
    const height = Math.max(1, Math.ceil(cells.length / columns)) * pitch;
    Object.assign(this, { pitch, columns });
    canvas.style.height = `${height}px`;
    const scale = Math.min(devicePixelRatio, MOST_PIXELS / height);
    canvas.width = width * scale;
    canvas.height = height * scale;

    const pen = canvas.getContext("2d");
    pen.scale(scale, scale);
    const style = getComputedStyle(canvas);
    const [track, accent, bad, ink] = ["track", "accent", "bad", "ink"].map((name) => style.getPropertyValue(`--${name}`));
    const side = pitch - (pitch > 12 ? 3 : 1);
    const corner = (index) => [(index % columns) * pitch, Math.floor(index / columns) * pitch];
    cells.forEach((cell, index) => {
      pen.globalAlpha = 1;
      pen.fillStyle = track;
      pen.fillRect(...corner(index), side, side);
      pen.globalAlpha = cell.attention ? 1 : cell.fill;
      pen.fillStyle = cell.attention ? bad : accent;
      pen.fillRect(...corner(index), side, side);
    });

    const current = canvas.matches(":hover, :focus") && cells[this.cursor];
    if (current) {
      const [x, y] = corner(this.cursor);
      Object.assign(pen, { globalAlpha: 1, strokeStyle: ink, lineWidth: 2 });
      pen.strokeRect(x + 1, y + 1, side - 2, side - 2);
    }
    const note = current
      ? `${current.name}: ${percent(current.fill)} allocated${current.attention ? ", in trouble" : ""}`
      : "One square for each node";
    if (this.note.textContent !== note) this.note.textContent = note;
  }
}
