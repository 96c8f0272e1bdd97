// Makes part of the page like a newer drawing of it. What is the same stays, with its focus and typing.
"use strict";

// The user or a script sets these, and the server knows nothing of it.
const OURS = ["open", "style", "tabindex"];
const TEXT_FIELDS = "textarea, input:not([type=hidden], [type=password], [type=checkbox], [type=radio])";

const holdsTyping = (element) =>
  [...element.querySelectorAll(TEXT_FIELDS)].some((field) => field.value !== field.defaultValue);

// `pointedAt` is the element under the pointer, if any. A list that holds it keeps its order.
function morph(old, fresh, pointedAt) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element)) return void (old.data = fresh.data);
  copyAttributes(old, fresh);
  const held = old.matches("[data-still]") && old.contains(pointedAt);
  const before = [...old.childNodes];
  const unmatched = new Map(before.map((node) => [keyOf(node), []]));
  for (const node of before) unmatched.get(keyOf(node)).push(node);
  const risen = new Set();
  const wanted = [...fresh.childNodes].map((child) => {
    const match = unmatched.get(keyOf(child))?.shift();
    if (!match) return child;
    if (hasRisen(match, child) && !match.contains(pointedAt)) risen.add(match);
    morph(match, child, pointedAt);
    return match;
  });
  const staying = new Set(wanted);
  for (const left of [...unmatched.values()].flat()) {
    if (left instanceof Element && left.matches(".draft")) {
      staying.add(left);
    } else if (left instanceof Element && (holdsTyping(left) || (held && left.matches("[data-row]")))) {
      left.classList.add("gone");
      staying.add(left);
    } else {
      left.remove();
    }
  }
  const kept = before.filter((node) => staying.has(node) && !risen.has(node));
  arrange(old, held ? merged(kept, wanted) : merged(wanted, kept));
}

function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const name = ["id", "action", "name"].map((each) => node.getAttribute(each)).find(Boolean);
  return `${node.nodeName} ${name ?? node.classList[0]}`;
}

// A new emergency goes to its place at once, even in a list that is held.
function hasRisen(old, fresh) {
  return Number(fresh.dataset?.urgent ?? Infinity) < Number(old.dataset?.urgent ?? Infinity);
}

function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !OURS.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

// `order`, with each node that only `others` has put after the element that it follows there.
function merged(order, others) {
  const all = [...order];
  const present = new Set(order);
  let previous = null;
  for (const node of others) {
    if (!present.has(node)) all.splice(all.indexOf(previous) + 1, 0, node);
    if (node instanceof Element || !present.has(node)) previous = node;
  }
  return all;
}

function arrange(parent, nodes) {
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(withItsTrueHeight(node), next);
  }
}

// A row that began with a guessed height would move the others again, after they had been put back.
function withItsTrueHeight(node) {
  if (node.matches?.("[data-row]")) node.style.contentVisibility = "visible";
  return node;
}
