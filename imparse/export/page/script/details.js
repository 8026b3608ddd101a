// What is known of the selected node, and the name of the one that is pointed at.

import { $, element } from "page/dom.js";
import { heldNode, hold, state, watch } from "page/state.js";
import { factsOf, meaningOf, nameOf, relationOf, surenessOf } from "page/words.js";

const panel = $("details");
const help = [...panel.children];
const MOST_LINKS = 12;

function link(relation) {
  const onclick = () => {
    hold(relation.other);
    panel.focus();
  };
  return element("button", { class: "link", onclick }, nameOf(relation.other) + surenessOf(relation));
}

function described(node) {
  const facts = factsOf(node, state.parse).map(([label, value]) => [label, [value]]);
  const related = [...Map.groupBy(node.relations, relationOf)].map(([label, relations]) => [
    label,
    [...relations.slice(0, MOST_LINKS).map(link), relations.length > MOST_LINKS && `and ${relations.length - MOST_LINKS} more`],
  ]);
  const terms = [...facts, ...related].flatMap(([label, values]) => [element("dt", {}, label), element("dd", {}, ...values)]);
  return [element("h2", {}, nameOf(node)), element("p", {}, meaningOf(node)), element("dl", {}, ...terms)];
}

export function startDetails() {
  watch(["parse", "held"], () => {
    panel.replaceChildren(...(heldNode() ? described(heldNode()) : help));
    panel.scrollTop = 0;
  });
  watch(["parse", "held", "hovered"], () => {
    const node = state.hovered ?? heldNode();
    $("pointed").textContent = node ? nameOf(node) : "";
  });
}
