"use strict";
// Users' text reaches the page only as text nodes or on a canvas, never as markup.

const PAGE_SIZE = 60;
const HEADINGS = { adjacent: "Being adjacent", together: "Being present together" };
const EDITS = { remove: "Checked: the text after the deletions", keep: "Checked: the words kept alone" };
const byId = (id) => document.getElementById(id);
const { cards, recurring, palette } = JSON.parse(byId("index").textContent);
const detailOf = (card) => JSON.parse(byId(`detail-${card.detail}`).textContent);

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

function table(header, rows) {
  const row = (tag, cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  return make("table", "", row("th", header), ...rows.map((cells) => row("td", cells)));
}

function colour(value, limit) {
  const share = Math.max(-1, Math.min(1, value / limit));
  return `rgb(${palette[Math.round(((share + 1) / 2) * (palette.length - 1))]})`;
}

const signed = (value) => (value > 0 ? "+" : value < 0 ? "−" : "") + Number(Math.abs(value).toPrecision(3));
const withError = (value, error) => signed(value) + (error ? ` ± ${Number(error.toPrecision(2))}` : "");

function colourScale(limit) {
  const stops = palette.filter((_, step) => step % 8 === 0).map((rgb) => `rgb(${rgb})`);
  return make("div", "scale", signed(-limit), styled(make("i"), { background: `linear-gradient(90deg, ${stops})` }), signed(limit));
}

// An overlay is a node, and one node inside it for each part that it shows.

function pictureOverlay(detail, interactive) {
  const node = make("div", "picture", Object.assign(new Image(), { src: detail.overlay, alt: "Attributions on the picture" }));
  const parts = interactive ? detail.parts.map(() => make("div")) : [];
  const grid = { gridTemplateColumns: `repeat(${Math.sqrt(detail.parts.length)}, 1fr)` };
  if (interactive) node.append(styled(make("div", "patches", ...parts), grid));
  return { node, parts };
}

function wordOverlay(detail) {
  const parts = detail.parts.map((word, part) => {
    const value = detail.attributions[part];
    return styled(make("span", "", word), {
      background: colour(value, detail.limit),
      color: Math.abs(value) > 0.6 * detail.limit ? "#fff" : "",
    });
  });
  const heading = (part) => (detail.fields && detail.fields[part] !== detail.fields[part - 1] ? [make("div", "field muted", detail.fields[part])] : []);
  return { node: make("div", "words", ...parts.flatMap((node, part) => [...heading(part), node])), parts };
}

function barOverlay(detail, interactive) {
  const sizes = detail.attributions.map(Math.abs);
  const parts = detail.parts.map((name, part) => {
    const value = detail.attributions[part];
    const width = (50 * sizes[part]) / detail.limit;
    const bar = styled(make("i"), {
      width: `${width}%`,
      marginLeft: `${value < 0 ? 50 - width : 50}%`,
      background: colour(value, detail.limit),
    });
    return make("div", "bar", make("span", "", `${name} = ${detail.values[part] || "(empty)"}`), make("div", "", bar));
  });
  const order = [...parts.keys()].sort((a, b) => sizes[b] - sizes[a]).slice(0, interactive ? 40 : 6);
  return { node: make("div", "", ...order.map((part) => parts[part])), parts };
}

function regionPicture({ picture, list }) {
  const letters = list.slice(0, -1).map(({ name, effect, stderr, place: [x, y] }) => {
    const letter = Object.assign(make("b", "letter", name), { title: withError(effect, stderr) });
    return styled(letter, { left: `${x}%`, top: `${y}%` });
  });
  return make("div", "picture", Object.assign(new Image(), { src: picture, alt: "The regions, outlined" }), ...letters);
}

function regionPairs({ regions, noPairs }) {
  const rows = regions.pairs.slice(0, 10).map(([text, value, stderr]) => [text, withError(value, stderr)]);
  return rows.length ? table(["Pair", "Effect"], rows) : make("p", "muted", noPairs);
}

const OVERLAYS = { image: pictureOverlay, text: wordOverlay, tabular: barOverlay };

class MatrixView {
  constructor(detail, matrix) {
    Object.assign(this, { detail, matrix, n: detail.parts.length });
    this.real = new Set(
      detail.pairs.filter((pair) => pair.kind === matrix.kind).map((pair) => this.position(...pair.parts)),
    );
    this.gutter = detail.modality === "image" ? 44 : 90;
    this.step = Math.max(2, Math.min(30, Math.floor(400 / this.n)));
    this.side = this.gutter + this.n * this.step;
    const pixels = this.side * devicePixelRatio;
    this.canvas = styled(Object.assign(make("canvas"), { width: pixels, height: pixels }), { width: `${this.side}px` });
    this.draw([]);
  }

  // Only the cells on and above the diagonal are stored, row by row.
  position(a, b) {
    const [i, j] = a < b ? [a, b] : [b, a];
    return i * this.n - (i * (i - 1)) / 2 + j - i;
  }

  cellAt(event) {
    const scale = this.side / this.canvas.clientWidth;
    const cell = [event.offsetY, event.offsetX].map((at) => Math.floor((at * scale - this.gutter) / this.step));
    return cell.every((part) => part >= 0 && part < this.n) ? cell : [];
  }

  describe(i, j) {
    const at = this.position(i, j);
    const verdict = !this.matrix.stderr || this.real.has(at) ? "" : " (not shown)";
    return `${HEADINGS[this.matrix.kind].toLowerCase()}: ${withError(this.matrix.values[at], this.matrix.stderr?.[at])}${verdict}`;
  }

  draw(lit) {
    const { n, step, gutter, matrix } = this;
    const pen = this.canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.side, this.side);
    const size = step - (step > 5);
    for (let i = 0; i < n; i++) {
      for (let j = 0; j < n; j++) {
        const at = this.position(i, j);
        const shown = !matrix.stderr || this.real.has(at);
        pen.fillStyle = i === j ? "#d9d9d9" : colour(shown ? matrix.values[at] : 0, matrix.limit);
        pen.fillRect(gutter + j * step, gutter + i * step, size, size);
      }
    }
    this.drawLabels(pen);
    const [row, column = row] = lit;
    if (row !== undefined) {
      pen.strokeRect(gutter - 0.5, gutter + row * step - 0.5, n * step, step);
      pen.strokeRect(gutter + column * step - 0.5, gutter - 0.5, step, n * step);
    }
  }

  drawLabels(pen) {
    const { n, step, gutter, detail } = this;
    const stride = detail.modality === "image" ? Math.sqrt(n) : Math.ceil(10 / step);
    Object.assign(pen, { fillStyle: "#444", font: "11px system-ui, sans-serif", textBaseline: "middle" });
    for (let part = 0; part < n; part += stride) {
      const name = detail.parts[part].length > 14 ? `${detail.parts[part].slice(0, 13)}…` : detail.parts[part];
      const middle = gutter + (part + 0.5) * step;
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

// One result in full: pointing at a part, a cell or a listed pair lights up the others.
class ResultView {
  constructor(card) {
    const detail = (this.detail = detailOf(card));
    this.overlay = OVERLAYS[detail.modality](detail, true);
    this.matrices = detail.matrices.map((matrix) => new MatrixView(detail, matrix));
    this.overlay.parts.forEach((node, part) => this.follow(node, [part]));
    for (const view of this.matrices) {
      view.canvas.onpointermove = (event) => this.light([...new Set(view.cellAt(event))]);
      view.canvas.onpointerleave = () => this.light([]);
    }
    const section = (heading, ...children) => make("section", "", make("h3", "", heading), ...children);
    const original = () => make("div", "picture", Object.assign(new Image(), { src: detail.picture, alt: "The model's input" }));
    this.nodes = [
      make("p", "", make("strong", "", card.headline), card.status === "superseded" ? " (superseded by a later run)" : ""),
      make("p", "muted", detail.facts.join(" · ")),
      ...(detail.summary ? [make("p", "summary", detail.summary)] : []),
      ...card.warnings.map((warning) => make("p", "warning", `⚠ ${warning}`)),
      make(
        "div",
        "columns",
        ...(detail.picture ? [section("As the model saw it", original())] : []),
        styled(section(`Each part's ${detail.unit}`, this.overlay.node, colourScale(detail.limit)), {
          width: detail.modality === "text" ? "100%" : "",
        }),
        ...this.matrices.map((view) => section(HEADINGS[view.matrix.kind], view.canvas, colourScale(view.matrix.limit))),
        ...(detail.regions ? [section("Regions", regionPicture(detail.regions)), section("Regions together", regionPairs(detail))] : []),
        ...(detail.regions && !detail.pairs.length ? [] : [section("Strongest pairs", this.pairList())]),
        ...detail.edits.map(([edit, text]) => styled(section(EDITS[edit], make("p", "edit", text || "(nothing)")), { width: "100%" })),
      ),
    ];
    this.light([]);
  }

  follow(node, parts) {
    node.tabIndex = 0;
    node.onpointerenter = node.onfocus = () => this.light(parts);
    node.onpointerleave = () => this.light([]);
  }

  pairList() {
    const lists = this.detail.listings.map(([heading, rows]) => {
      const list = table([heading[0].toUpperCase() + heading.slice(1), "Effect"], rows.map(([name, value, stderr]) => [name, withError(value, stderr)]));
      rows.forEach(([, , , members], row) => this.follow(list.rows[row + 1], members));
      return list;
    });
    return lists.length ? make("div", "listings", ...lists) : make("p", "muted", this.detail.noPairs);
  }

  light(lit) {
    const { detail } = this;
    const pairs = lit.length === 1 ? detail.pairs.filter((pair) => pair.parts.includes(lit[0])) : [];
    const partners = new Set(pairs.flatMap((pair) => pair.parts));
    this.overlay.parts.forEach((node, part) => {
      node.classList.toggle("lit", lit.includes(part));
      node.classList.toggle("partner", partners.has(part) && !lit.includes(part));
    });
    this.matrices.forEach((view) => view.draw(lit));
    const [i, j] = lit;
    let text = "Point at a part, a cell or a pair to see its value ± one standard error.";
    if (lit.length === 1) {
      const listed = pairs.slice(0, 5).map((pair) => `${pair.name} ${withError(pair.value, pair.stderr)} (${pair.kind})`);
      text = `${detail.parts[i]}: ${withError(detail.attributions[i], detail.stderr?.[i])}\n${listed.join(" · ")}`;
    } else if (lit.length > 2) {
      text = lit.map((part) => detail.parts[part]).join(" + ");
    } else if (lit.length === 2) {
      text = `${detail.parts[i]} + ${detail.parts[j]}\n${this.matrices.map((view) => view.describe(i, j)).join(" · ")}`;
    }
    byId("readout").textContent = text;
  }
}

// The gallery

const SHOW = {
  latest: (card) => card.status !== "superseded",
  warned: (card) => card.status === "current" && card.warnings.length > 0,
  clean: (card) => card.status === "current" && card.warnings.length === 0,
  paired: (card) => card.status === "current" && card.pairs > 0,
  failed: (card) => card.status === "failed",
  superseded: (card) => card.status === "superseded",
};
const FIDELITY = { high: [0.7, Infinity], middle: [0.5, 0.7], low: [-Infinity, 0.5] };
const alphabet = new Intl.Collator(undefined, { numeric: true });
const rising = (key) => (a, b) => (key(a) ?? Number.MAX_VALUE) - (key(b) ?? Number.MAX_VALUE);
const ORDER = {
  name: () => 0,
  label: (a, b) => alphabet.compare(a.label ?? "", b.label ?? ""),
  prediction: rising((card) => card.prediction),
  fidelity: rising((card) => card.fidelity),
  warnings: rising((card) => -(card.warnings?.length ?? 1000)),
};
const controls = byId("controls").elements;
let matching = [];
let viewed = null;

function view(card) {
  if (!card) return;
  viewed = card;
  byId("viewer-title").textContent = card.name;
  byId("viewer-body").replaceChildren(...new ResultView(card).nodes);
  if (!byId("viewer").open) byId("viewer").showModal();
}

function turn(by) {
  const viewable = matching.filter((card) => !card.error);
  view(viewable[viewable.indexOf(viewed) + by]);
}

function cardNode(card) {
  const name = Object.assign(make("span", "name muted", card.name), { title: card.name });
  if (card.error) return make("div", "card failed", make("strong", "error", "Failed"), name, make("p", "", card.error));
  const detail = detailOf(card);
  const facts = [card.method, `${card.pairs} pair${card.pairs === 1 ? "" : "s"}`];
  if (card.fidelity !== null) facts.push(`R² ${card.fidelity.toFixed(2)}`);
  const node = make(
    "button",
    "card",
    make("strong", "", card.headline),
    make("div", "preview", OVERLAYS[detail.modality](detail, false).node),
    name,
    make("span", "muted", facts.join(" · ")),
    ...card.warnings.map((warning) => make("span", "name warning", `⚠ ${warning}`)),
  );
  node.onclick = () => view(card);
  return node;
}

function showMore() {
  const gallery = byId("gallery");
  gallery.append(...matching.slice(gallery.children.length, gallery.children.length + PAGE_SIZE).map(cardNode));
  byId("more").hidden = gallery.children.length >= matching.length;
}

function refresh() {
  const terms = controls.search.value.toLowerCase().split(/\s+/);
  const range = FIDELITY[controls.fidelity.value];
  matching = cards
    .filter(SHOW[controls.show.value])
    .filter((card) => terms.every((term) => card.searched.includes(term)))
    .filter((card) => !controls.label.value || card.label === controls.label.value)
    .filter((card) => !range || (card.fidelity != null && range[0] <= card.fidelity && card.fidelity < range[1]))
    .sort(ORDER[controls.sort.value]);
  byId("count").textContent = `${matching.length} matching`;
  byId("gallery").replaceChildren();
  showMore();
}

function showRecurring() {
  for (const [family, heading] of [["parts", "Among the top three"], ["pairs", "Among the top five pairs"]]) {
    const rows = recurring[family].map((row) => [row.name, row.label, row.count, `${signed(row.mean)} ${row.scale} (${row.method})`]);
    if (!rows.length) continue;
    byId("recurring").hidden = false;
    byId("recurring").lastElementChild.append(table([heading, "Class", "Inputs", "Mean effect"], rows));
  }
}

cards.sort((a, b) => !a.error - !b.error || alphabet.compare(a.name, b.name));
for (const card of cards) {
  card.searched = [card.name, card.label, card.method, card.words, card.error, ...(card.warnings ?? [])].join(" ").toLowerCase();
}
const labels = new Set(cards.filter((card) => !card.error).map((card) => card.label));
controls.label.append(...[...labels].sort(alphabet.compare).map((label) => new Option(label, label)));
byId("totals").textContent = [
  `${cards.filter((card) => card.status === "current").length} explained`,
  ...Object.entries({ warned: "with warnings", failed: "failed", superseded: "superseded" })
    .map(([kind, text]) => `${cards.filter(SHOW[kind]).length} ${text}`)
    .filter((text) => !text.startsWith("0")),
].join(", ");
byId("controls").oninput = refresh;
byId("controls").onsubmit = (event) => event.preventDefault();
byId("more").onclick = showMore;
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("close").onclick = () => byId("viewer").close();
byId("viewer").onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by) {
    turn(by);
    byId(by < 0 ? "previous" : "next").focus();
  }
};
showRecurring();
refresh();
