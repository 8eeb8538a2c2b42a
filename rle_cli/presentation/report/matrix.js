const HEADINGS = { adjacent: "Being adjacent", together: "Being present together" };
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

// One kind of pair on a canvas. `choose` hears of the parts of the cell that is pointed at, tapped or stepped to.
class MatrixView {
  constructor(detail, matrix, choose) {
    Object.assign(this, { detail, matrix, n: matrix.rows.length, cursor: [0, 1] });
    this.cells = new Map(matrix.cells.flatMap(([a, b, ...cell]) => [[`${a} ${b}`, cell], [`${b} ${a}`, cell]]));
    this.gutter = detail.modality === "image" ? 44 : 90;
    this.step = Math.min(30, Math.floor(400 / this.n));
    this.side = this.gutter + this.n * this.step;
    const pixels = this.side * devicePixelRatio;
    const ariaLabel = `${HEADINGS[matrix.kind]}: a matrix of pairs. The arrow keys move through it.`;
    this.canvas = having(make("canvas"), { width: pixels, height: pixels, tabIndex: 0, ariaLabel });
    this.canvas.style.width = `${this.side}px`;
    const chooseCursor = () => choose([...new Set(this.cursor.map((row) => matrix.rows[row] ?? matrix.rows[0]))]);
    this.canvas.onpointermove = this.canvas.onpointerdown = (event) => {
      const scale = this.side / this.canvas.clientWidth;
      const cell = [event.offsetY, event.offsetX].map((at) => Math.floor((at * scale - this.gutter) / this.step));
      if (cell.some((row) => row < 0 || row >= this.n)) return;
      this.cursor = cell;
      chooseCursor();
    };
    this.canvas.onfocus = chooseCursor;
    this.canvas.onkeydown = (event) => {
      if (!ARROWS[event.key] || event.altKey) return;
      event.preventDefault();
      event.stopPropagation();
      this.cursor = this.cursor.map((row, axis) => Math.max(0, Math.min(this.n - 1, row + ARROWS[event.key][axis])));
      chooseCursor();
    };
  }

  describe(a, b) {
    return `${HEADINGS[this.matrix.kind].toLowerCase()}: ${this.cells.get(`${a} ${b}`)?.[1] ?? this.matrix.blank}`;
  }

  draw(lit) {
    const { n, step, gutter, matrix } = this;
    const theme = getComputedStyle(document.body);
    const pen = this.canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.side, this.side);
    matrix.rows.forEach((a, i) => {
      matrix.rows.forEach((b, j) => {
        pen.fillStyle = i === j ? theme.getPropertyValue("--line") : colour(this.cells.get(`${a} ${b}`)?.[0] ?? 0);
        pen.fillRect(gutter + j * step, gutter + i * step, step - 1, step - 1);
      });
    });
    pen.fillStyle = pen.strokeStyle = theme.color;
    this.drawLabels(pen);
    const [row, column = row] = lit.map((part) => matrix.rows.indexOf(part));
    if (row >= 0) pen.strokeRect(gutter - 0.5, gutter + row * step - 0.5, n * step, step);
    if (column >= 0) pen.strokeRect(gutter + column * step - 0.5, gutter - 0.5, step, n * step);
  }

  drawLabels(pen) {
    const { n, step, gutter, detail, matrix } = this;
    Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "middle" });
    for (let row = 0; row < n; row += Math.ceil(10 / step)) {
      const letters = [...detail.parts[matrix.rows[row]]];
      const name = letters.length > 14 ? `${letters.slice(0, 13).join("")}…` : letters.join("");
      const middle = gutter + (row + 0.5) * step;
      pen.textAlign = "right";
      pen.fillText(name, gutter - 4, middle, gutter - 4);
      pen.save();
      pen.rotate(-Math.PI / 2);
      pen.textAlign = "left";
      pen.fillText(name, 4 - gutter, middle, gutter - 4);
      pen.restore();
    }
  }
}
