// The inputs. The URL's hash holds the filters and the open result, and the page is drawn from it alone.

const PAGE_SIZE = 60;
const SHOW = {
  "": (card) => card.status !== "superseded",
  wrong: (card) => card.wrong,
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
  "": () => 0,
  label: (a, b) => alphabet.compare(a.label ?? "", b.label ?? ""),
  prediction: rising((card) => card.prediction),
  fidelity: rising((card) => card.fidelity),
  warnings: rising((card) => -(card.warnings?.length ?? 1000)),
};
const CHOICES = ["label", "model", "method"];
const controls = byId("controls").elements;
const fields = [...controls].filter((control) => control.name);
const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const filters = () => ({ ...state(), open: "" });
let matching = [];
let drawn = null; // the filters that the gallery shows

function go(changes, replace = false) {
  const hash = hashOf({ ...state(), ...changes });
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  show();
}

function cardNode(card) {
  const name = having(make("span", "name muted", card.name), { dir: "auto" });
  if (card.error) return having(make("div", "card failed", make("strong", "error", "Failed"), name, make("p", "", card.error)), { tabIndex: 0 });
  const detail = detailOf(card);
  return link(
    { ...filters(), open: card.key },
    "card",
    make("strong", "", card.headline),
    truthLine(card),
    OVERLAYS[detail.modality](detail, false).node,
    name,
    make("span", "muted", [...(controls.model.options.length > 2 ? [card.model] : []), ...card.facts].join(" · ")),
    ...card.warnings.map((warning) => make("span", "warning", `⚠ ${warning}`)),
  );
}

function showMore() {
  const gallery = byId("gallery");
  const added = matching.slice(gallery.children.length, gallery.children.length + PAGE_SIZE).map(cardNode);
  gallery.append(...added);
  byId("more").hidden = gallery.children.length >= matching.length;
  return added;
}

function showGallery(asked) {
  for (const field of fields) {
    if (field.value !== (asked[field.name] ?? "")) field.value = asked[field.name] ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  const [title, numbers] = Object.hasOwn(sets, asked.set ?? "") ? sets[asked.set] : [];
  const chosen = numbers && new Set(numbers);
  const terms = controls.search.value.toLowerCase().split(/\s+/);
  const range = FIDELITY[controls.fidelity.value];
  matching = cards
    .filter((card) => (chosen ? chosen.has(card.number) : true) && ((chosen && !controls.show.value) || SHOW[controls.show.value](card)))
    .filter((card) => terms.every((term) => card.searched.includes(term)))
    .filter((card) => CHOICES.every((name) => !controls[name].value || card[name] === controls[name].value))
    .filter((card) => !range || (card.fidelity != null && range[0] <= card.fidelity && card.fidelity < range[1]))
    .sort(ORDER[controls.sort.value]);
  byId("selection").hidden = !title;
  if (title) byId("selection").replaceChildren(make("strong", "", `Only those ${title}. `), link({ ...asked, set: "" }, "", "Show all"));
  byId("count").textContent = `${matching.length} matching`;
  byId("gallery").replaceChildren();
  showMore();
}

function showResult(card) {
  if (!card) return byId("viewer").close();
  byId("viewer-title").textContent = card.name;
  byId("viewer-body").replaceChildren(...new ResultView(card).nodes);
  if (!byId("viewer").open) byId("viewer").showModal();
  byId("viewer").scrollTop = 0;
}

function show() {
  const [asked, before] = [filters(), drawn];
  if (!before || hashOf(asked) !== hashOf(before)) showGallery((drawn = asked));
  if (asked.set && asked.set !== before?.set) goToInputs();
  const { open } = state();
  showResult(open && cards.find((card) => card.key === open));
}

function goToInputs() {
  byId("inputs").scrollIntoView();
  byId("inputs").focus({ preventScroll: true });
}

function turn(by) {
  const viewable = matching.filter((card) => !card.error);
  const { open } = state();
  const card = viewable[viewable.findIndex((one) => one.key === open) + by];
  if (card) go({ open: card.key }, true);
}

cards.forEach((card, number) => {
  const texts = [card.name, card.label, card.truth, card.method, card.words, card.error, ...(card.warnings ?? [])];
  Object.assign(card, { number, searched: texts.join(" ").toLowerCase() });
});
cards.sort((a, b) => !a.error - !b.error || alphabet.compare(a.name, b.name));
for (const name of CHOICES) {
  const values = [...new Set(cards.filter((card) => !card.error).map((card) => card[name]))].sort(alphabet.compare);
  controls[name].append(...values.map((value) => new Option(value, value)));
  controls[name].parentElement.hidden = name !== "label" && values.length < 2;
}
if (!audit?.confusion) controls.show.querySelector("[value=wrong]").remove();
byId("totals").textContent = [
  `${cards.filter((card) => card.status === "current").length} explained`,
  ...Object.entries({ warned: "with warnings", failed: "failed", superseded: "superseded" })
    .map(([kind, text]) => `${cards.filter(SHOW[kind]).length} ${text}`)
    .filter((text) => !text.startsWith("0")),
].join(", ");

// A search that is being typed is one step of the history, not one for each letter.
byId("controls").oninput = ({ target }) => go({ [target.name]: target.value }, target.name === "search" && "search" in state());
byId("controls").onsubmit = (event) => event.preventDefault();
byId("overview").onclick = ({ target }) => {
  if (state().set && target.closest("a")?.hash === location.hash) goToInputs();
};
byId("more").onclick = () => showMore()[0].focus();
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("close").onclick = () => go({ open: "" });
byId("viewer").onclose = () => {
  if (!byId("viewer").open && state().open) go({ open: "" });
};
byId("viewer").onkeydown = (event) => {
  const by = !event.altKey && !event.metaKey && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by) {
    turn(by);
    byId(by < 0 ? "previous" : "next").focus();
  }
};
onhashchange = show;
dark.onchange = () => {
  showGallery(drawn);
  show();
};
show();
