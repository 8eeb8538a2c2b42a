// Small makers. Users' text reaches the page only as text nodes or on a canvas, never as markup.

const byId = (id) => document.getElementById(id);
const { cards, sets, audit, panels } = JSON.parse(byId("index").textContent);
const darkMode = matchMedia("(prefers-color-scheme: dark)");

// RGB for a share of −1, 0 and +1.
const LIGHT_INKS = { against: [33, 102, 172], neutral: [240, 240, 240], toward: [178, 24, 43] };
const DARK_INKS = { against: [50, 120, 210], neutral: [52, 52, 58], toward: [205, 60, 55] };

// A child that is false, null or empty is left out, so that `condition && node` can stand among them.
function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

// These two set something on a node, and return the node.
const having = (node, properties) => Object.assign(node, properties);

function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

const image = (src, className, alt = "") => having(make("img", className), { src, alt });
const section = (heading, ...children) => make("section", "", make("h3", "", heading), ...children);
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

// The part of an address that stands for a state of the page, such as { set: "mistakes", open: "cat_rle_1f" }.
function hashOf(state) {
  const given = Object.entries(state).filter(([, value]) => value);
  return `#${new URLSearchParams(given)}`;
}

const link = (state, className, ...children) => having(make("a", className, ...children), { href: hashOf(state) });

function table(header, rows) {
  const row = (tag, cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  const body = rows.map((cells) => row("td", cells));
  return make("div", "scrolls", make("table", "", row("th", header), ...body));
}

const themeInks = () => (darkMode.matches ? DARK_INKS : LIGHT_INKS);

// For an effect as a share of the one that gets full colour.
function colour(share, inks = themeInks()) {
  const full = share < 0 ? inks.against : inks.toward;
  const strength = Math.min(Math.abs(share), 1);
  const channels = inks.neutral.map((neutral, k) => Math.round(neutral + strength * (full[k] - neutral)));
  return `rgb(${channels})`;
}

// `limit` is the effect that gets full colour, worded with its plus sign.
function colourScale(limit, inks = themeInks()) {
  const stops = [-1, 0, 1].map((share) => colour(share, inks));
  const bar = styled(make("i"), { background: `linear-gradient(90deg, ${stops})` });
  return make("div", "scale", limit.replace("+", "−"), bar, limit);
}

// A photo with a heat map laid over it.
function tinted({ picture, tint }) {
  return make("div", "picture", image(picture, "faded", "Attributions on the picture"), image(tint, "tint"));
}
