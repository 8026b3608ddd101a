// A quick guess at a layer's hidden part: its visible colours, spread outwards through a pyramid of small canvases.

import { areaOf, cached, lineOf } from "page/shapes.js";
import { state } from "page/state.js";

const SIDES = [256, 128, 64, 32, 16, 8, 4, 2];
const COATS = 3; // a level that is painted this often over itself is nearly opaque wherever it has any colour
const RIM = 3; // pixels of the largest level that are left out along the border, where the occluder's colour bleeds in

function square(side) {
  return Object.assign(document.createElement("canvas"), { width: side, height: side }).getContext("2d");
}

function visiblePart(picture, layer) {
  const [width, height] = state.parse.size;
  const context = square(SIDES[0]);
  context.scale(SIDES[0] / width, SIDES[0] / height);
  context.translate(0.5, 0.5);
  context.fill(areaOf(layer), "evenodd");
  context.globalCompositeOperation = "source-in";
  context.drawImage(picture, -0.5, -0.5, width, height);
  context.globalCompositeOperation = "destination-out";
  context.lineWidth = (RIM * Math.max(width, height)) / SIDES[0];
  context.stroke(lineOf(layer));
  return context.canvas;
}

function spread(picture, layer) {
  const levels = [visiblePart(picture, layer)];
  for (const side of SIDES.slice(1)) {
    const context = square(side);
    context.drawImage(levels.at(-1), 0, 0, side, side);
    levels.push(context.canvas);
  }
  let fill = square(1);
  fill.fillStyle = `rgb(${layer.colour})`;
  fill.fillRect(0, 0, 1, 1);
  for (const level of levels.toReversed()) {
    const coarser = fill.canvas;
    fill = square(level.width);
    fill.drawImage(coarser, 0, 0, level.width, level.width);
    for (let coat = 0; coat < COATS; coat++) fill.drawImage(level, 0, 0);
  }
  return fill.canvas;
}

const fillsFrom = cached((picture) => cached((layer) => spread(picture, layer)));

/** A small square picture, to be stretched over the whole image. */
export const fillOf = (picture, layer) => fillsFrom(picture)(layer);
