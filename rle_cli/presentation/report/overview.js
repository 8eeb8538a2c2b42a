// What stands above the inputs: an audit's findings, and what recurs across a run.

const FINDINGS_AT_FIRST = 8;
const EDITS = {
  remove: { verb: "Taken out", tag: "del" },
  insert: { verb: "Put in", tag: "ins" },
};

const setLinks = (links) => make("p", "links", ...links.map(({ set, text }) => link({ set }, "", text)));

function panel(id, title, subtitle, ...children) {
  const node = make("section", "panel", make("h2", "", title), subtitle && make("p", "muted", subtitle), ...children);
  if (id) node.id = id;
  return node;
}

// A bar that is filled to a share from 0 to 1.
const filled = (share, style = {}) => styled(make("i"), { width: `${100 * share}%`, ...style });

function exampleNode({ key, name, edit, change, pieces, picture }) {
  const { verb, tag } = EDITS[edit];
  let shown;
  if (picture) {
    shown = image(picture, "", "The edited picture");
  } else if (pieces) {
    const marked = pieces.map(({ text, isEdited }) => (isEdited ? make(tag, "", text) : text));
    shown = having(make("span", "", ...marked), { dir: "auto" });
  }
  const title = make("strong", "", `${verb}: ${change}`);
  return link({ open: key }, "example", title, shown, make("span", "muted", name));
}

function findingNode(finding, headings, open) {
  const { flipRate, inputs, mended } = finding;
  const flips = flipRate === null ? ["–"] : [make("i", "meter", filled(flipRate)), `${Math.round(100 * flipRate)}%`];
  const causes = mended > 0 && make("span", "error", `, ${mended} wrong because of it`);
  const contents = [[finding.label], [finding.effect], flips, [inputs, causes]];
  const cells = contents.map((content, k) => make("span", "", make("small", "", headings[k + 1]), ...content));
  const summary = make("summary", "row", make("strong", "", finding.name), ...cells);
  const examples = make("div", "examples", ...finding.examples.map(exampleNode));
  const body = make("div", "", make("p", "", finding.evidence.join(" ")), setLinks(finding.links), examples);
  return having(make("details", "finding", summary, body), { open });
}

const folded = (title, nodes) => make("details", "rest", make("summary", "", title), ...nodes);

// The headline, the gates, the notes and the findings.
function auditNodes() {
  const effect = `Effect (${audit.scale})`;
  const headings = ["Most harmful first", "Speaks for", effect, "Predictions flipped", "Inputs that have it"];
  const confirmed = audit.findings.filter((one) => one.confirmed).map((one, k) => findingNode(one, headings, k === 0));
  const unconfirmed = audit.findings.filter((one) => !one.confirmed).map((one) => findingNode(one, headings, false));
  const more = confirmed.slice(FINDINGS_AT_FIRST);
  return [
    make("p", "summary", audit.headline),
    ...audit.gates.map(({ status, text }) => make("p", status === "passed" ? "" : "error", text)),
    ...audit.notes.map((note) => make("p", "warning", note)),
    confirmed.length > 0 && make("div", "row muted", ...headings.map((heading) => make("span", "", heading))),
    ...confirmed.slice(0, FINDINGS_AT_FIRST),
    more.length > 0 && folded(`${more.length} more confirmed`, more),
    unconfirmed.length > 0 && folded(`${unconfirmed.length} tested and not confirmed`, unconfirmed),
  ];
}

function findingsPanel() {
  if (!audit.outdated) return panel("findings", "What the model leans on", audit.model, ...auditNodes());
  const found = folded("What it found then", [...auditNodes(), audit.mistakes && make("p", "", audit.mistakes)]);
  return panel("findings", "An earlier audit, out of date", audit.model, make("p", "warning", audit.outdated), found);
}

function mistakesPanel() {
  const { header, rows } = audit.confusion;
  const cell = (content) => {
    if (typeof content === "string") return content;
    return link({ set: content.set }, content.isWrong ? "error" : "", content.text);
  };
  const counts = table(header, rows.map((row) => row.map(cell)));
  return panel("mistakes", "Mistakes", "", make("p", "summary", audit.mistakes), counts, setLinks(audit.mistakeLinks));
}

function scoresNode({ header, rows }) {
  return make("div", "scores", table(header, rows), make("p", "muted", "Higher is better; ± is one standard error."));
}

function recurringSection(recurring, scale) {
  const header = ["", "Speaks for", `Mean effect (${scale})`, "Inputs"];
  const rows = recurring.map(({ set, name, label, effect, inputs }) => [link({ set }, "", name), label, effect, inputs]);
  const node = section("What recurs, untested: rle audit tests it", table(header, rows));
  return having(node, { className: "recurring" });
}

function mapsSection(maps) {
  const links = maps.map((map) => link({ set: map.set }, "", tinted(map), map.caption));
  return section("The mean picture and map of each class", make("div", "maps", ...links));
}

function columnsSection(columns, scale) {
  const bars = columns.map(({ name, effect, share }) => {
    const bar = make("div", "", filled(share, { background: "var(--muted)" }));
    return make("div", "bar", make("span", "", name), bar, make("span", "", effect));
  });
  return section(`Each column's mean absolute effect (${scale})`, make("div", "bars", ...bars));
}

function groupPanel({ title, subtitle, scores, scale, recurring = [], maps = [], columns = [] }) {
  const shown = [
    scores && scoresNode(scores),
    recurring.length > 0 && recurringSection(recurring, scale),
    maps.length > 0 && mapsSection(maps),
    columns.length > 0 && columnsSection(columns, scale),
  ].filter(Boolean);
  return shown.length > 0 && panel("", title, subtitle, make("div", "columns", ...shown));
}

const overviewPanels = [audit && findingsPanel(), audit?.confusion && mistakesPanel(), ...panels.map(groupPanel)];
byId("overview").append(...overviewPanels.filter(Boolean));
