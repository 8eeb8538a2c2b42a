// What the terms mean. Each panel and each result ends with those that it uses.

function termList(entries) {
  const entryNodes = ({ term, meaning }) => [make("dt", "", capitalised(term)), make("dd", "", meaning)];
  return make("dl", "", ...entries.flatMap(entryNodes));
}

// Text nodes are set apart, or the last word of one element would run into the first of the next.
function textOf(node) {
  return node.nodeType === Node.TEXT_NODE ? node.data : [...node.childNodes].map(textOf).join(" ");
}

// `own` are terms that have a meaning of their own in this node.
function withTerms(node, own = []) {
  const text = textOf(node);
  const taken = new Set(own.map(({ term }) => term.toLowerCase()));
  const used = terms.filter(({ term, pattern }) => !taken.has(term.toLowerCase()) && RegExp(pattern, "i").test(text));
  const entries = [...own, ...used];
  if (entries.length === 0) return node;
  node.append(make("details", "terms", make("summary", "", "What these terms mean"), termList(entries)));
  return node;
}
