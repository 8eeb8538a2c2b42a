// What stands above the inputs: an audit's findings, and what recurs across a run.

const FINDINGS_AT_FIRST = 8;
const EDITS = { remove: ["Taken out", "del"], insert: ["Put in", "ins"] };

const setLinks = (links) => make("p", "links", ...links.map(([set, text]) => link({ set }, "", text)));
const panel = (id, title, of, ...children) =>
  having(make("section", "panel", make("h2", "", title), of && make("p", "muted", of), ...children), id && { id });

function exampleNode({ key, name, edit, change, pieces, picture }) {
  const [verb, tag] = EDITS[edit];
  const text = pieces && having(make("span", "", ...pieces.map((piece, k) => (k % 2 ? make(tag, "", piece) : piece))), { dir: "auto" });
  const shown = picture ? image(picture, "", "The edited picture") : text;
  return link({ open: key }, "example", make("strong", "", `${verb}: ${change}`), shown, make("span", "muted", name));
}

function findingNode(finding, headings, open) {
  const { flipRate, counts: [inputs, mended] } = finding;
  const flips = flipRate === null ? ["–"] : [make("i", "meter", styled(make("i"), { width: `${100 * flipRate}%` })), `${Math.round(100 * flipRate)}%`];
  const causes = mended > 0 && make("span", "error", `, ${mended} wrong because of it`);
  const cells = [[finding.class], [finding.effect], flips, [inputs, causes]];
  const summary = make("summary", "row", make("strong", "", finding.name), ...cells.map((cell, k) => make("span", "", make("small", "", headings[k + 1]), ...cell)));
  const body = make("div", "", make("p", "", finding.evidence.join(" ")), setLinks(finding.links), make("div", "examples", ...finding.examples.map(exampleNode)));
  return having(make("details", "finding", summary, body), { open });
}

function findingsPanel() {
  const headings = ["Most harmful first", "Speaks for", `Effect (${audit.scale})`, "Predictions flipped", "Inputs that have it"];
  const nodes = (confirmed) =>
    audit.findings.filter((one) => one.confirmed === confirmed).map((one, rank) => findingNode(one, headings, confirmed && rank === 0));
  const folded = (title, rest) => rest.length > 0 && make("details", "rest", make("summary", "", `${rest.length} ${title}`), ...rest);
  const confirmed = nodes(true);
  return panel(
    "findings",
    "What the model leans on",
    audit.model,
    make("p", "summary", audit.headline),
    ...audit.notes.map((note) => make("p", "warning", note)),
    confirmed.length > 0 && make("div", "row muted", ...headings.map((heading) => make("span", "", heading))),
    ...confirmed.slice(0, FINDINGS_AT_FIRST),
    folded("more confirmed", confirmed.slice(FINDINGS_AT_FIRST)),
    folded("tested and not confirmed", nodes(false)),
  );
}

function mistakesPanel() {
  const [header, rows] = audit.confusion;
  const cell = (one) => (Array.isArray(one) ? link({ set: one[0] }, one[2] ? "error" : "", one[1]) : one);
  const counts = table(header, rows.map((row) => row.map(cell)));
  return panel("mistakes", "Mistakes", "", make("p", "summary", audit.mistakes), counts, setLinks(audit.mistakeLinks));
}

function sectionPanel({ title, of, scores, scale, recurring = [], maps = [], columns = [] }) {
  const rows = recurring.map(([set, name, ...cells]) => [link({ set }, "", name), ...cells]);
  const bar = ([name, mean, share]) =>
    make("div", "bar", make("span", "", name), make("div", "", styled(make("i"), { width: `${100 * share}%`, background: "var(--muted)" })), make("span", "", mean));
  const shown = [
    scores && make("div", "scores", table(...scores), make("p", "muted", "Higher is better; ± is one standard error.")),
    rows.length > 0 &&
      having(section("What recurs, untested: rle audit tests it", table(["", "Speaks for", `Mean effect (${scale})`, "Inputs"], rows)), { className: "recurring" }),
    maps.length > 0 && section("The mean picture and map of each class", make("div", "maps", ...maps.map((map) => link({ set: map.set }, "", tinted(map), map.caption)))),
    columns.length > 0 && section(`Each column's mean absolute effect (${scale})`, make("div", "bars", ...columns.map(bar))),
  ].filter(Boolean);
  return shown.length > 0 && panel("", title, of, make("div", "columns", ...shown));
}

byId("overview").append(...[audit && findingsPanel(), audit?.confusion && mistakesPanel(), ...sections.map(sectionPanel)].filter(Boolean));
