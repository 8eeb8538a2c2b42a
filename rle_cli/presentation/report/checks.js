// A result's checks, and the sentences of a language model's answer.

function checkNode({ overlay }, check) {
  return make(
    "div",
    "check",
    check.cover && framed(overlay.aspect, image(overlay.picture, "", "The edited picture"), image(check.cover)),
    make("p", "", check.sentence),
    check.pieces && markedText(check.pieces),
    check.cells?.length > 0 && table(["Column", "This row", "Changed to"], check.cells),
    check.note && make("p", "muted", check.note),
  );
}

function checksSection(detail) {
  const { checks, blank } = detail;
  if (checks.length === 0 && !blank) return null;
  const meaning = hint("These are no estimates: each edited input was sent to the model, and this is what it said.");
  const nodes = make("div", "checks", ...checks.map((check) => checkNode(detail, check)));
  return wide(section("Checked by real edits", meaning, nodes, blank && make("p", "summary blank", blank)));
}

// `choosable(node, parts)` makes a node answer to the pointer.
function sentencesSection({ sentences, parts }, choosable) {
  if (sentences.length === 0) return null;
  const nodes = sentences.map(({ text, prediction, sources }, index) => {
    const title = make("strong", "", `${index + 1}. `, make("bdi", "", text));
    const node = make("div", "sentence", make("p", "", title, make("span", "muted", ` log-probability ${prediction}`)));
    if (sources.length === 0) {
      node.append(make("p", "muted", "No part of the prompt clearly makes it likelier."));
      return node;
    }
    const rows = sources.map(({ part, effect }) => [effect, make("bdi", "", parts[part].name)]);
    const listed = table(["Effect", "Source"], rows);
    bodyRows(listed).forEach((row, k) => choosable(row, [sources[k].part]));
    node.append(listed);
    return node;
  });
  const meaning = hint("The parts that raise each sentence's log-probability most. That is no proof that they support it.");
  return wide(section("What each sentence rests on", meaning, ...nodes));
}
