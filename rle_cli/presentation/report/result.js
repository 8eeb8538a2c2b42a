// One result. An overlay is a node, and one node inside it for each part that it shows.

const detailOf = (card) => JSON.parse(byId(`detail-${card.number}`).textContent);

function pictureOverlay(detail, inFull) {
  const node = tinted(detail);
  const parts = inFull ? detail.parts.map((ariaLabel) => having(make("div"), { ariaLabel })) : [];
  const grid = { gridTemplateColumns: `repeat(${Math.sqrt(detail.parts.length)}, 1fr)` };
  if (inFull) node.append(styled(make("div", "patches", ...parts), grid));
  return { node, parts };
}

function wordOverlay({ parts: words, shares, fields, rightToLeft }, inFull) {
  const parts = words.map((word, part) =>
    styled(make("span", "", word), { background: colour(shares[part]), color: Math.abs(shares[part]) > 0.6 ? "#fff" : "" }),
  );
  const heading = (part) => fields && fields[part] !== fields[part - 1] && make("div", "field muted", fields[part]);
  // A card has room for a stretch of a long text: the one around its strongest part.
  const sizes = shares.map(Math.abs);
  const first = inFull || words.length <= 40 ? 0 : Math.max(sizes.indexOf(Math.max(...sizes)) - 12, 0);
  const shown = parts.slice(first, inFull ? undefined : first + 40).flatMap((node, k) => [heading(first + k), node]);
  const node = make("div", "words", first > 0 && "…", ...shown, !inFull && first + 40 < words.length && "…");
  return { node: having(node, { dir: rightToLeft ? "rtl" : "ltr" }), parts };
}

function barOverlay({ parts: names, values, shares, effects }, inFull) {
  const parts = names.map((name, part) => {
    const width = 50 * Math.abs(shares[part]);
    const place = { width: `${width}%`, marginLeft: `${shares[part] < 0 ? 50 - width : 50}%` };
    const bar = styled(make("i"), { ...place, background: colour(0.85 * Math.sign(shares[part])) });
    const label = make("span", "", make("bdi", "", name), " = ", make("bdi", "", values[part]));
    return make("div", "bar", label, make("div", "", bar), inFull && make("span", "muted", effects[part]));
  });
  const order = [...parts.keys()].sort((a, b) => Math.abs(shares[b]) - Math.abs(shares[a]));
  return { node: make("div", "", ...order.slice(0, inFull ? undefined : 6).map((part) => parts[part])), parts };
}

const OVERLAYS = { image: pictureOverlay, text: wordOverlay, tabular: barOverlay };

function regionSections({ picture, regions, noPairs }) {
  const letters = regions.list
    .slice(0, -1)
    .map(([name, , , [x, y]]) => styled(make("b", "letter", name), { left: `${x}%`, top: `${y}%` }));
  return [
    section("Regions", make("div", "picture", image(picture, "", "The regions, outlined"), image(regions.outlines), ...letters)),
    section("Each region", table(["Region", "Area", "Effect"], regions.list.map((cells) => cells.slice(0, 3)))),
    section("Regions together", regions.pairs.length ? table(["Pair", "Effect"], regions.pairs) : make("p", "muted", noPairs)),
  ];
}

const truthLine = (card) => card.truth && make("p", card.wrong ? "error" : "muted", `${card.wrong ? "Wrong: the" : "The"} true label is ${card.truth}`);
const quoted = (text) => having(make("p", "edit", text), { dir: "auto" });
const wide = (node) => having(node, { className: "wide" });

// Choosing a part, a cell or a listed pair lights up the others.
class ResultView {
  constructor(card) {
    const detail = (this.detail = detailOf(card));
    this.overlay = OVERLAYS[detail.modality](detail, true);
    this.overlay.parts.forEach((node, part) => this.follow(node, [part]));
    this.matrices = detail.matrices.filter(({ cells }) => cells.length).map((matrix) => new MatrixView(detail, matrix, (parts) => this.light(parts)));
    const scale = !detail.values && colourScale(detail.limit, detail.picture ? LIGHT_INKS : undefined);
    const effects = section(`Each part's ${detail.unit}`, this.overlay.node, scale, detail.sum && make("p", "summary sum", detail.sum));
    const checks = detail.checks.flatMap(([told, text]) => [make("p", "", told), text && make("div", "muted summary", quoted(text))]);
    this.nodes = [
      make("p", "", make("strong", "", card.headline), card.status === "superseded" && " (superseded by a later run)"),
      truthLine(card),
      make("p", "muted", detail.facts.join(" · ")),
      detail.summary && make("p", "summary", detail.summary),
      ...card.warnings.map((warning) => make("p", "warning", `⚠ ${warning}`)),
      make(
        "div",
        "columns",
        ...detail.texts.map(([heading, text]) => wide(section(heading, quoted(text)))),
        detail.picture && section("As the model saw it", make("div", "picture", image(detail.picture, "", "The model's input"))),
        detail.modality === "text" ? wide(effects) : effects,
        ...(detail.regions ? regionSections(detail) : []),
        ...this.matrices.map((view) => section(HEADINGS[view.matrix.kind], view.canvas, colourScale(view.matrix.limit))),
        (!detail.regions || detail.listings.length > 0) && section("Strongest pairs", this.pairList()),
        detail.scores.length > 0 && section("Scores", table(["Measure", "Score"], detail.scores)),
        checks.length > 0 && wide(section("Checked by real edits", ...checks)),
      ),
    ].filter(Boolean);
    this.light([]);
  }

  follow(node, parts) {
    node.tabIndex = 0;
    node.onpointerenter = node.onfocus = () => this.light(parts);
  }

  pairList() {
    const lists = this.detail.listings.map(([heading, rows]) => {
      const list = table([capital(heading), "Effect"], rows.map((cells) => cells.slice(0, 2)));
      rows.forEach(([, , members], row) => this.follow(list.firstChild.rows[row + 1], members));
      return list;
    });
    return lists.length ? make("div", "columns", ...lists) : make("p", "muted", this.detail.noPairs);
  }

  light(lit) {
    const { parts, effects, matrices } = this.detail;
    const [a, b] = lit;
    const cells = matrices.flatMap(({ kind, cells }) => cells.map((cell) => [...cell, kind]));
    const pairs = lit.length === 1 ? cells.filter(([i, j]) => i === a || j === a).slice(0, 5) : [];
    const partners = new Set(pairs.flatMap(([i, j]) => [i, j]));
    this.overlay.parts.forEach((node, part) => {
      node.classList.toggle("lit", lit.includes(part));
      node.classList.toggle("partner", partners.has(part) && !lit.includes(part));
    });
    this.matrices.forEach((view) => view.draw(lit));
    const names = (members) => members.map((part) => parts[part]).join(" + ");
    const told = [
      () => "Point at or tap a part, a cell or a pair to see its value ± one standard error.",
      () => `${parts[a]}: ${effects[a]}\n${pairs.map(([i, j, , text, kind]) => `${names([i, j])} ${text} (${kind})`).join(" · ")}`,
      () => `${names(lit)}\n${this.matrices.map((view) => view.describe(a, b)).join(" · ")}`,
    ];
    byId("readout").textContent = told[lit.length]?.() ?? names(lit);
  }
}
