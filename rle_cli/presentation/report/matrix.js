// One kind of pair as a matrix on a canvas.

const MATRIX_HEADINGS = { adjacent: "Being adjacent", together: "Being present together" };
const ARROW_KEYS = {
  ArrowUp: { down: -1, right: 0 },
  ArrowDown: { down: 1, right: 0 },
  ArrowLeft: { down: 0, right: -1 },
  ArrowRight: { down: 0, right: 1 },
};
// In CSS pixels.
const LARGEST_CELL = 30;
const LARGEST_MATRIX = 400;
const LABEL_HEIGHT = 10;
const NARROW_GUTTER = 48;
const WIDE_GUTTER = 90;
const LONGEST_LABEL = 14; // letters

class MatrixView {
  // `parts` may be regions too, whose own effects then colour the diagonal. `choose` hears of those of the cell that
  // is pointed at, tapped or stepped to.
  constructor(parts, matrix, choose, { showsOwnEffects = false } = {}) {
    this.parts = parts;
    this.showsOwnEffects = showsOwnEffects;
    this.matrix = matrix;
    this.choose = choose;
    this.heading = MATRIX_HEADINGS[matrix.kind];
    this.size = matrix.rows.length;
    this.cursor = { row: 0, column: Math.min(1, this.size - 1) };
    this.cells = new Map();
    for (const cell of matrix.cells) {
      const [a, b] = cell.parts;
      this.cells.set(`${a} ${b}`, cell);
      this.cells.set(`${b} ${a}`, cell);
    }
    // The labels stand in the gutter, on the left and on top.
    this.gutter = matrix.rows.every((row) => parts[row].name.length <= 6) ? NARROW_GUTTER : WIDE_GUTTER;
    this.step = Math.min(LARGEST_CELL, Math.floor(LARGEST_MATRIX / this.size));
    this.side = this.gutter + this.size * this.step;
    this.canvas = this.makeCanvas();
  }

  makeCanvas() {
    const pixels = this.side * devicePixelRatio;
    const ariaLabel = `${this.heading}: a matrix of pairs. The arrow keys move through it.`;
    const canvas = having(make("canvas"), { width: pixels, height: pixels, tabIndex: 0, ariaLabel });
    canvas.style.width = `${this.side}px`;
    canvas.onpointermove = (event) => this.pointAt(event);
    canvas.onpointerdown = (event) => this.pointAt(event);
    canvas.onfocus = () => this.moveTo(this.cursor);
    canvas.onkeydown = (event) => this.stepBy(event);
    return canvas;
  }

  pointAt(event) {
    const scale = this.side / this.canvas.clientWidth; // a narrow screen shrinks the canvas
    const indexAt = (offset) => Math.floor((offset * scale - this.gutter) / this.step);
    const row = indexAt(event.offsetY);
    const column = indexAt(event.offsetX);
    const isInside = (index) => index >= 0 && index < this.size;
    if (isInside(row) && isInside(column)) this.moveTo({ row, column });
  }

  stepBy(event) {
    const step = ARROW_KEYS[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    event.stopPropagation(); // or the viewer would turn to the next result
    const clamped = (index) => Math.max(0, Math.min(this.size - 1, index));
    this.moveTo({ row: clamped(this.cursor.row + step.down), column: clamped(this.cursor.column + step.right) });
  }

  moveTo(cursor) {
    this.cursor = cursor;
    const { rows } = this.matrix;
    const parts = new Set([rows[cursor.row], rows[cursor.column]]); // one part, on the diagonal
    this.choose([...parts]);
  }

  cellOf(a, b) {
    return this.cells.get(`${a} ${b}`);
  }

  describe(a, b) {
    return `${this.heading.toLowerCase()}: ${this.cellOf(a, b)?.effect ?? this.matrix.blank}`;
  }

  // With a frame around the row of the first of the `lit` parts, and the column of the second.
  draw(lit) {
    const theme = getComputedStyle(document.body);
    const pen = this.canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.side, this.side);
    this.drawCells(pen, theme.getPropertyValue("--line"));
    pen.fillStyle = theme.color;
    pen.strokeStyle = theme.color;
    this.drawLabels(pen);
    this.drawFrames(pen, lit);
  }

  drawCells(pen, grey) {
    const { step, gutter, matrix } = this;
    matrix.rows.forEach((a, row) => {
      matrix.rows.forEach((b, column) => {
        const ownShare = this.showsOwnEffects ? this.parts[a].share : null;
        const share = row === column ? ownShare : (this.cellOf(a, b)?.share ?? 0);
        pen.fillStyle = share === null ? grey : colour(share);
        pen.fillRect(gutter + column * step, gutter + row * step, step - 1, step - 1);
      });
    });
  }

  drawLabels(pen) {
    const { size, step, gutter, parts, matrix } = this;
    const room = gutter - 4;
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    for (let row = 0; row < size; row += Math.ceil(LABEL_HEIGHT / step)) {
      const label = shortened(parts[matrix.rows[row]].name, LONGEST_LABEL);
      const middle = gutter + (row + 0.5) * step;
      pen.textAlign = "right";
      pen.fillText(label, room, middle, room);
      pen.save();
      pen.rotate(-Math.PI / 2);
      pen.textAlign = "left";
      pen.fillText(label, -room, middle, room);
      pen.restore();
    }
  }

  drawFrames(pen, lit) {
    const { size, step, gutter, matrix } = this;
    const row = matrix.rows.indexOf(lit[0]);
    const column = matrix.rows.indexOf(lit[1] ?? lit[0]);
    const edge = gutter - 0.5; // on a half pixel, a line is sharp
    if (row >= 0) pen.strokeRect(edge, edge + row * step, size * step, step);
    if (column >= 0) pen.strokeRect(edge + column * step, edge, step, size * step);
  }
}
