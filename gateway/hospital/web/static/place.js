// Keeps the focus and the scroll across an action, on every page, and says how the action went.
"use strict";

const PLACE = "place";
// "You are responding" must not stay up after it has stopped being true.
const SAID_FOR = 60000;
const outcome = document.getElementById("outcome");
let fading;

function say(parts, { refused = false } = {}) {
  outcome.hidden = false;
  outcome.classList.toggle("refused", refused);
  outcome.firstElementChild.replaceChildren(...parts);
  clearTimeout(fading);
  if (!refused) fading = setTimeout(() => steadily(() => (outcome.hidden = true)), SAID_FOR);
}

// Selectors for an element, and then for what is around it, in case it goes.
function trailOf(element) {
  if (!element || element === document.body) return [];
  const own = element.id ? [`#${CSS.escape(element.id)}`] : element.form ? [selectorOf(element)] : [];
  return [...own, ...trailOf(element.parentElement)];
}

function refocus(trail) {
  const found = trail.map((selector) => document.querySelector(selector)).find(Boolean);
  if (found?.tabIndex < 0) found.tabIndex = -1;
  found?.focus({ preventScroll: true });
}

function selectorOf(control) {
  const has = (element, name) =>
    element.hasAttribute(name) ? `[${name}="${CSS.escape(element.getAttribute(name))}"]` : `:not([${name}])`;
  const form = `main form${has(control.form, "action")}${has(control.form, "method")}`;
  return `${form} ${control.localName}${has(control, "name")}${control.matches("button") ? has(control, "value") : ""}`;
}

function remember(element, scrolled) {
  sessionStorage.setItem(PLACE, JSON.stringify({ path: location.pathname, trail: trailOf(element), scrolled }));
}

// Until then, what is off the screen has only a guessed height.
const layOutEverything = () => document.documentElement.classList.add("laid-out");

function returnToPlace() {
  const place = JSON.parse(sessionStorage.getItem(PLACE));
  sessionStorage.removeItem(PLACE);
  // A page that lists mistakes puts the focus on them.
  if (place?.path !== location.pathname || document.querySelector("[autofocus]")) return;
  layOutEverything();
  const restore = () => {
    if (place.scrolled !== null) scrollTo(0, place.scrolled);
    refocus(place.trail);
    const news = document.querySelector("main [role=status]");
    if (news?.getBoundingClientRect().bottom < 0) say([news.textContent]);
  };
  restore();
  // The browser goes to an address's #part only once the page has loaded.
  if (location.hash) addEventListener("load", restore);
}

addEventListener("submit", ({ target, submitter, defaultPrevented }) => {
  if (defaultPrevented || !target.closest("main")) return;
  remember(target.contains(document.activeElement) ? document.activeElement : submitter, scrollY);
});
addEventListener("click", ({ target }) => {
  const link = target.closest("main a[id]");
  const turnsThePage = link?.closest(".pager") || link?.hash;
  if (link?.pathname === location.pathname) remember(link, turnsThePage ? null : scrollY);
  if (target.id === "dismiss") outcome.hidden = true;
});
if (location.hash) layOutEverything();
returnToPlace();
