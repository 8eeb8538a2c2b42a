// Where the reader is: how far down, with how many cards shown, and on which element. Each step of the browser's
// history keeps its own, so that Back, Forward and a reload return there.

const REST_BEFORE_REMEMBERING = 250; // milliseconds; browsers limit how often a page may write its history

const focusable = () => [...document.querySelectorAll("body > :not(dialog) :is(a, summary, button, input, select, .card)")];
const foldable = () => [...document.querySelectorAll("body > :not(dialog) details")];

function rememberPlace(focused = document.activeElement) {
  const place = {
    top: scrollY,
    viewerTop: byId("viewer").scrollTop,
    cards: byId("gallery").children.length,
    focus: focusable().indexOf(focused),
    unfolded: foldable().map((node) => node.open),
  };
  history.replaceState(place, "");
}

function returnToPlace(place) {
  while (byId("gallery").children.length < place.cards && !byId("more").hidden) showMore();
  foldable().forEach((node, index) => (node.open = place.unfolded[index] ?? node.open));
  if (!byId("viewer").open) focusable()[place.focus]?.focus({ preventScroll: true });
  scrollTo(0, place.top);
  byId("viewer").scrollTop = place.viewerTop;
}

let rememberingTimer = null;

function rememberSoon() {
  clearTimeout(rememberingTimer);
  rememberingTimer = setTimeout(rememberPlace, REST_BEFORE_REMEMBERING);
}

history.scrollRestoration = "manual";
for (const event of ["scroll", "focusin", "toggle"]) document.addEventListener(event, rememberSoon, { capture: true });
