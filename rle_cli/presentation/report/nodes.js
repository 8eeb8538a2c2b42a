// Small makers. Users' text reaches the page only as text nodes or on a canvas, never as markup.

const byId = (id) => document.getElementById(id);
const { cards, sets, audit, sections } = JSON.parse(byId("index").textContent);
const dark = matchMedia("(prefers-color-scheme: dark)");
// For a share of −1, 0 and +1.
const LIGHT_INKS = [[33, 102, 172], [240, 240, 240], [178, 24, 43]];
const DARK_INKS = [[50, 120, 210], [52, 52, 58], [205, 60, 55]];

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

const having = (node, properties) => Object.assign(node, properties);
const image = (src, className, alt = "") => having(make("img", className), { src, alt });
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const hashOf = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
const link = (state, className, ...children) => having(make("a", className, ...children), { href: hashOf(state) });
const section = (heading, ...children) => make("section", "", make("h3", "", heading), ...children);

function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

function table(header, rows) {
  const row = (tag, cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  return make("div", "scrolls", make("table", "", row("th", header), ...rows.map((cells) => row("td", cells))));
}

function colour(share, inks = dark.matches ? DARK_INKS : LIGHT_INKS) {
  const [zero, end, strength] = [inks[1], inks[share < 0 ? 0 : 2], Math.min(Math.abs(share), 1)];
  return `rgb(${zero.map((channel, k) => Math.round(channel + strength * (end[k] - channel)))})`;
}

function colourScale(limit, inks) {
  const background = `linear-gradient(90deg, ${[-1, 0, 1].map((share) => colour(share, inks))})`;
  return make("div", "scale", limit.replace("+", "−"), styled(make("i"), { background }), limit);
}

function tinted({ picture, tint }) {
  return make("div", "picture", image(picture, "faded", "Attributions on the picture"), image(tint, "tint"));
}
