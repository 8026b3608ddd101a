// Where each layer lies when the layers are hidden, pulled apart or swaying, and which layer carries each node.

import { viewMatrix } from "page/camera.js";
import { closest } from "page/model.js";
import { areaOf, cached, covers, middleOf } from "page/shapes.js";
import { state } from "page/state.js";

const SWAY = 0.03; // of the image's width: how far the nearest layer moves against the farthest
const SWAY_PERIOD = 4000; // milliseconds

export const isShown = (layer) => (state.solo ? layer.id === state.solo : !state.hidden.includes(layer.id));

/** Whether the picture is still in one piece. */
export const isWhole = () => !state.parse.layers.length || (!state.pull && !state.parallax && state.parse.layers.every(isShown));

/** The layer above a node in the tree, or else the one that it lies on. */
export const layerOf = cached((node) => {
  const above = closest(node, (other) => other.kind === "surface");
  if (above) return above;
  const { layers } = state.parse;
  const middle = middleOf(node);
  return (middle && layers.findLast((layer) => covers(areaOf(layer), middle))) ?? layers[0];
});

function pulled(nearness) {
  const [width, height] = state.parse.size;
  const pull = state.pull / 100;
  const shift = [0.62 * pull * nearness * width, (0.02 + 0.16 * nearness) * pull * height];
  return new DOMMatrix([1 - 0.62 * pull, (0.16 * pull * height) / width, 0, 1 - 0.36 * pull, ...shift]);
}

/** A layer grows as much as it sways, so that it never comes away from the frame. */
function swayed(nearness) {
  const [width, height] = state.parse.size;
  const turn = (2 * Math.PI * performance.now()) / SWAY_PERIOD;
  const sway = state.parallax ? SWAY * nearness : 0;
  const shift = [sway * width * (Math.sin(turn) - 1), sway * height * (0.25 * Math.cos(turn) - 1)];
  return new DOMMatrix().translate(...shift).scale(1 + 2 * sway);
}

/** What is painted, from back to front: the whole picture, or each layer that is shown. `matrix` leads to the screen. */
export function sheets() {
  if (isWhole()) return [{ layer: null, matrix: viewMatrix(), carries: () => true }];
  return state.parse.layers.filter(isShown).map((layer) => ({
    layer,
    matrix: viewMatrix().multiply(pulled(layer.nearness)).multiply(swayed(layer.nearness)),
    carries: (node) => layerOf(node) === layer,
  }));
}
