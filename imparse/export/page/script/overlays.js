// What can be drawn over the picture. Each colour has one meaning, and the key is made from the same table.

import { isThing } from "page/model.js";
import { cached } from "page/shapes.js";
import { state } from "page/state.js";
import { MODELS } from "page/words.js";

export const HELD = { label: "selected", colour: "#ff2bd0", width: 2.5, cased: true };
export const HIDDEN_PART = { label: "its hidden part", colour: "#ff2bd0", width: 2, cased: true, dashed: true, tint: 0.3 };
export const HINT = { label: "your hints", colour: "#15151a", dot: true };

const WHOLE = { label: "outline of a thing or layer", colour: "#ffffff", width: 1.5, cased: true };
const EDGE = { label: "edge", colour: "#ffa200", width: 1.5 };
const RIDGE = { label: "thin line", colour: "#d52b00", width: 1.5 };
const CURVE = { label: "curve", colour: "#a6ff00", width: 2, cased: true };
const FACE = { label: "face", colour: "#ffc9b0", width: 2, cased: true };
const TEXT = { label: "text", colour: "#00ffe1", width: 2, cased: true };
const OTHER = { label: "other object", colour: "#9d7bff", width: 2, cased: true };
const TINTS = { flat: "#0050c8", shading: "#7cc8f5", texture: "#009e73", histogram: "#8a5a2b" };
const REGIONS = Object.fromEntries(
  Object.entries(TINTS).map(([model, colour]) => [model, { label: `region of ${MODELS[model]}`, colour, width: 1, tint: 0.4 }]),
);
const OF_THE_TREE = ["surface", "thing", "region", "texture", "stroke", "curve"];

function objectStyle(node) {
  if (OF_THE_TREE.includes(node.kind) || node.regions || !(node.rings || node.path)) return null;
  return { face: FACE, text: TEXT }[node.kind] ?? OTHER;
}

const wholeStyle = (node) => (isThing(node) || (node.kind === "surface" && !node.children.some(isThing)) ? WHOLE : null);

/** In the order of painting. `style` is null for a node that the overlay leaves out. */
const OVERLAYS = [
  { name: "regions", label: "Regions", style: (node) => (node.kind === "region" ? REGIONS[node.facts.model] : null) },
  { name: "things", label: "Outlines", style: wholeStyle },
  {
    name: "strokes",
    label: "Strokes",
    style: (node) => (node.kind === "stroke" ? (node.facts.type === "edge" ? EDGE : RIDGE) : null),
  },
  { name: "curves", label: "Curves", style: (node) => (node.kind === "curve" ? CURVE : null) },
  { name: "objects", label: "Objects", style: objectStyle },
];

/** The overlays that a parse has anything for, each with its nodes. */
export const overlaysOf = cached((parse) => {
  const nodes = [...parse.nodes.values()];
  return OVERLAYS.map((overlay) => ({ ...overlay, nodes: nodes.filter(overlay.style) })).filter(({ nodes }) => nodes.length);
});

/** The names of those that are on. At first, things if there are any, and otherwise all that there is. */
export function chosenOverlays() {
  const names = overlaysOf(state.parse).map(({ name }) => name);
  return state.overlays ?? (names.includes("things") ? ["things"] : names);
}

export const shownOverlays = () => overlaysOf(state.parse).filter(({ name }) => chosenOverlays().includes(name));
