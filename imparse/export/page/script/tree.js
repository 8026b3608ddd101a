// The list of layers, which opens into the whole parse tree. Only the rows of open branches exist.

import { choose } from "page/corrections.js";
import { $, element } from "page/dom.js";
import { isShown } from "page/sheets.js";
import { state, toggled, update, watch } from "page/state.js";
import { nameOf, noteOf } from "page/words.js";

const list = $("rows");
let rows = new Map();
let current = null; // the id of the row that Tab leads to

const isOpen = (node) => state.open.includes(node.id);
const toggleBranch = (node) => update({ open: toggled(state.open, node.id) });
const toggleSolo = (layer) => update({ solo: state.solo === layer.id ? null : layer.id });

function toggleHidden(layer) {
  const hidden = state.parse.layers.filter((other) => !isShown(other)).map(({ id }) => id);
  update({ hidden: toggled(hidden, layer.id), solo: null });
}

function button(kind, text, label, pressed, action) {
  const onclick = (event) => {
    event.stopPropagation();
    action();
  };
  return element("button", { class: kind, tabindex: -1, "aria-label": label, "aria-pressed": pressed, onclick }, text);
}

function rowOf(node, level) {
  const name = nameOf(node);
  const isLayer = node.kind === "surface";
  const isBranch = node.children.length > 0;
  const attributes = {
    role: "treeitem",
    tabindex: -1,
    "data-node": node.id,
    "aria-level": level,
    "aria-selected": String(node.id === state.held),
    "aria-expanded": isBranch && String(isOpen(node)),
    class: isLayer && !isShown(node) && "faded",
    style: `--level: ${level - 1}`,
    onclick: () => choose({ node }),
    onpointerenter: (event) => event.pointerType !== "touch" && update({ hovered: node }),
    onfocus: () => makeCurrent(node.id),
    onkeydown: (event) => key(event, node),
  };
  return element(
    "div",
    attributes,
    isBranch ? button("twist", "", `Open or close ${name}`, null, () => toggleBranch(node)) : element("span", { class: "twist" }),
    isLayer && element("span", { class: "place", title: "Its place: 1 is nearest" }, String(node.level)),
    element("span", { class: "name" }, name, element("small", {}, noteOf(node))),
    isLayer && button("hide", "Hide", `Hide ${name}`, String(!isShown(node)), () => toggleHidden(node)),
    isLayer && button("solo", "Solo", `Show only ${name}`, String(state.solo === node.id), () => toggleSolo(node)),
  );
}

function* visibleRows(node, level) {
  for (const child of node.children) {
    yield [child.id, rowOf(child, level)];
    if (isOpen(child)) yield* visibleRows(child, level + 1);
  }
}

function makeCurrent(id) {
  rows.get(current)?.setAttribute("tabindex", -1);
  current = rows.has(id) ? id : rows.keys().next().value;
  rows.get(current)?.setAttribute("tabindex", 0);
}

function moveTo(id) {
  if (!rows.has(id)) return;
  rows.get(id).focus();
  update({ hovered: state.parse.nodes.get(id) });
}

function key(event, node) {
  const ids = [...rows.keys()];
  const index = ids.indexOf(node.id);
  const layerOnly = (action) => () => node.kind === "surface" && action(node);
  const action = {
    ArrowDown: () => moveTo(ids[index + 1]),
    ArrowUp: () => moveTo(ids[index - 1]),
    Home: () => moveTo(ids[0]),
    End: () => moveTo(ids.at(-1)),
    ArrowRight: () => node.children.length && (isOpen(node) ? moveTo(ids[index + 1]) : toggleBranch(node)),
    ArrowLeft: () => (isOpen(node) ? toggleBranch(node) : moveTo(node.parent.id)),
    Enter: () => choose({ node }),
    " ": () => choose({ node }),
    h: layerOnly(toggleHidden),
    s: layerOnly(toggleSolo),
  }[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

function render(changed) {
  const focused = list.contains(document.activeElement) && document.activeElement.closest("[data-node]")?.dataset.node;
  rows = new Map(visibleRows(state.parse.root, 1));
  list.replaceChildren(...rows.values());
  makeCurrent(focused || state.held);
  if (focused) rows.get(current).focus({ preventScroll: true });
  if (["held", "tab", "parse"].some((key) => changed.includes(key))) rows.get(state.held)?.scrollIntoView({ block: "nearest" });
  $("tree-title").textContent = state.parse.layers.length ? "Layers, nearest first" : "What was found";
  $("show-all").hidden = state.parse.layers.every(isShown);
}

export function startTree() {
  watch(["parse", "open", "held", "hidden", "solo", "tab"], render);
  list.onpointerleave = () => update({ hovered: null });
  list.addEventListener("focusout", () => update({ hovered: null }));
  $("show-all").onclick = () => {
    update({ hidden: [], solo: null });
    rows.get(current).focus();
  };
}
