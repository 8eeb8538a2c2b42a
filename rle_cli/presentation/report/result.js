// One result in full.

const PARTNERS_TOLD = 5;

const detailOf = (card) => JSON.parse(byId(`detail-${card.number}`).textContent);
const quoted = (text) => having(make("p", "edit", text), { dir: "auto" });
const wide = (node) => having(node, { className: "wide" });
const effectRows = (pairs) => pairs.map(({ name, effect }) => [name, effect]);

function truthLine({ truth, wrong }) {
  if (!truth) return null;
  if (wrong) return make("p", "error", `Wrong: the true label is ${truth}`);
  return make("p", "muted", `The true label is ${truth}`);
}

function inputSection({ overlay }) {
  if (!overlay.picture) return null;
  return section("As the model saw it", make("div", "picture", image(overlay.picture, "", "The model's input")));
}

function letterNode({ name, left, top }) {
  return styled(make("b", "letter", name), { left: `${left}%`, top: `${top}%` });
}

function regionSections({ overlay, regions, noPairs }) {
  if (!regions) return [];
  const letters = regions.items.slice(0, -1).map(letterNode); // the last is the rest of the picture
  const photo = image(overlay.picture, "", "The regions, outlined");
  const rows = regions.items.map(({ name, area, effect }) => [name, area, effect]);
  let pairs = make("p", "muted", noPairs);
  if (regions.pairs.length > 0) pairs = table(["Pair", "Effect"], effectRows(regions.pairs));
  return [
    section("Regions", make("div", "picture", photo, image(regions.outlines), ...letters)),
    section("Each region", table(["Region", "Area", "Effect"], rows)),
    section("Regions together", pairs),
  ];
}

function scoresSection({ scores }) {
  if (scores.length === 0) return null;
  const rows = scores.map(({ measure, score }) => [measure, score]);
  return section("Scores", table(["Measure", "Score"], rows));
}

function checksSection({ checks }) {
  if (checks.length === 0) return null;
  const nodes = checks.flatMap(({ sentence, text }) => [
    make("p", "", sentence),
    text && make("div", "muted summary", quoted(text)),
  ]);
  return wide(section("Checked by real edits", ...nodes));
}

// Choosing a part, a cell or a listed pair lights up the others, and tells its value at the foot of the viewer.
class ResultView {
  constructor(card) {
    this.detail = detailOf(card);
    this.form = OVERLAYS[this.detail.overlay.kind];
    this.overlay = this.form.full(this.detail);
    this.overlay.partNodes.forEach((node, part) => this.lightWhenChosen(node, [part]));
    this.matrices = this.detail.matrices
      .filter((matrix) => matrix.cells.length > 0)
      .map((matrix) => new MatrixView(this.detail, matrix, (parts) => this.light(parts)));
    this.nodes = [...this.headNodes(card), make("div", "columns", ...this.sections())].filter(Boolean);
    this.light([]);
  }

  headNodes(card) {
    const { facts, summary } = this.detail;
    const superseded = card.status === "superseded" && " (superseded by a later run)";
    return [
      make("p", "", make("strong", "", card.headline), superseded),
      truthLine(card),
      make("p", "muted", facts.join(" · ")),
      summary && make("p", "summary", summary),
      ...card.warnings.map((warning) => make("p", "warning", `⚠ ${warning}`)),
    ];
  }

  sections() {
    const { detail } = this;
    return [
      ...detail.texts.map(({ heading, text }) => wide(section(heading, quoted(text)))),
      inputSection(detail),
      this.effectsSection(),
      ...regionSections(detail),
      ...this.matrices.map((view) => section(view.heading, view.canvas, colourScale(view.matrix.limit))),
      this.pairsSection(),
      scoresSection(detail),
      checksSection(detail),
    ];
  }

  effectsSection() {
    const { unit, limit, sum } = this.detail;
    const scale = this.form.scale?.(limit);
    const node = section(`Each part's ${unit}`, this.overlay.node, scale, sum && make("p", "summary sum", sum));
    return this.form.isWide ? wide(node) : node;
  }

  pairsSection() {
    const { listings, regions, noPairs } = this.detail;
    if (listings.length > 0) {
      return section("Strongest pairs", make("div", "columns", ...listings.map((one) => this.pairTable(one))));
    }
    if (regions) return null; // they have their own section of pairs
    return section("Strongest pairs", make("p", "muted", noPairs));
  }

  pairTable({ heading, pairs }) {
    const node = table([capitalised(heading), "Effect"], effectRows(pairs));
    const rows = [...node.querySelectorAll("tr")].slice(1);
    rows.forEach((row, index) => this.lightWhenChosen(row, pairs[index].members));
    return node;
  }

  lightWhenChosen(node, parts) {
    node.tabIndex = 0;
    node.onpointerenter = () => this.light(parts);
    node.onfocus = () => this.light(parts);
  }

  light(lit) {
    const pairs = lit.length === 1 ? this.pairsOf(lit[0]) : [];
    const partners = new Set(pairs.flatMap((pair) => pair.parts));
    this.overlay.partNodes.forEach((node, part) => {
      node.classList.toggle("lit", lit.includes(part));
      node.classList.toggle("partner", partners.has(part) && !lit.includes(part));
    });
    for (const view of this.matrices) view.draw(lit);
    byId("readout").textContent = this.readout(lit, pairs);
  }

  // The first few cells that have this part, each with the kind of its matrix.
  pairsOf(part) {
    const cells = this.detail.matrices.flatMap(({ kind, cells }) => cells.map((cell) => ({ ...cell, kind })));
    return cells.filter((cell) => cell.parts.includes(part)).slice(0, PARTNERS_TOLD);
  }

  readout(lit, pairs) {
    const { parts } = this.detail;
    const names = (members) => members.map((part) => parts[part].name).join(" + ");
    if (lit.length === 0) return "Point at or tap a part, a cell or a pair to see its value ± one standard error.";
    if (lit.length === 1) {
      const told = pairs.map((pair) => `${names(pair.parts)} ${pair.effect} (${pair.kind})`);
      return `${names(lit)}: ${parts[lit[0]].effect}\n${told.join(" · ")}`;
    }
    if (lit.length === 2) {
      const told = this.matrices.map((view) => view.describe(...lit));
      return `${names(lit)}\n${told.join(" · ")}`;
    }
    return names(lit);
  }
}
