// The picture: each sheet with its overlays, and over them what is selected.

import { coats } from "page/backdrops.js";
import { mapped, viewMatrix, zoomLevel } from "page/camera.js";
import { fillOf } from "page/fills.js";
import { isThing } from "page/model.js";
import { HELD, HIDDEN_PART, HINT, shownOverlays } from "page/overlays.js";
import { context, dot, stroke, tags, tint, useMatrix } from "page/pen.js";
import { areaOf, isIllusory, lineOf, wholeOf } from "page/shapes.js";
import { isShown, sheets } from "page/sheets.js";
import { heldNode, state, watch } from "page/state.js";
import { nameOf } from "page/words.js";

const { canvas } = context;
const SHARP_FROM = 4; // the zoom from which pixels are shown as squares
const RIM = 3.5; // working pixels
const POINTED = { ...HELD, width: 1.2 };

function paintCoats(matrix, clip, choose = (image) => image) {
  context.save();
  useMatrix(matrix);
  if (clip) context.clip(clip, "evenodd");
  for (const [image, opacity] of coats()) {
    context.globalAlpha = opacity;
    context.imageSmoothingEnabled = choose(image) !== image || zoomLevel() < SHARP_FROM;
    context.drawImage(choose(image), -0.5, -0.5, ...state.parse.size);
  }
  context.restore();
}

/** The pixels along a border are partly the neighbour's, and would leave a ghost of it. */
function paintRim(layer, matrix) {
  const [width, height] = state.parse.size;
  context.save();
  useMatrix(matrix);
  context.clip(wholeOf(layer), "evenodd");
  for (const [image, opacity] of coats()) {
    const fill = fillOf(image, layer);
    const pattern = context.createPattern(fill, "no-repeat");
    pattern.setTransform(new DOMMatrix([width / fill.width, 0, 0, height / fill.height, -0.5, -0.5]));
    Object.assign(context, { strokeStyle: pattern, globalAlpha: opacity, lineWidth: (RIM * width) / image.width });
    context.setLineDash([]);
    context.stroke(lineOf(layer));
  }
  context.restore();
}

function paintPixels({ layer, matrix }) {
  if (!layer) return paintCoats(matrix);
  if (!areaOf(layer)) return;
  paintCoats(matrix, wholeOf(layer), (image) => fillOf(image, layer));
  if (isIllusory(layer)) return;
  paintCoats(matrix, areaOf(layer));
  paintRim(layer, matrix);
}

/** A layer that is on its own is outlined whole, without the notches that nearer ones left in it. */
function paintOverlays({ layer, matrix, carries }) {
  const outline = (node) => (node === layer ? wholeOf(layer) : lineOf(node));
  for (const overlay of shownOverlays()) {
    for (const [style, nodes] of Map.groupBy(overlay.nodes.filter(carries), overlay.style)) {
      for (const node of style.tint ? nodes : []) tint(areaOf(node), matrix, style.colour, style.tint);
      stroke(nodes.map(outline).filter(Boolean), matrix, style);
    }
  }
}

/** The node if it has a shape of its own, and otherwise those that it gathers. */
const shaped = (node) => (lineOf(node) ? [node] : node.children.flatMap(shaped));

function paintHiddenPart(layer, matrix) {
  const unseen = new Path2D(areaOf(layer));
  unseen.rect(-1e5, -1e5, 2e5, 2e5);
  context.save();
  useMatrix(matrix);
  context.clip(unseen, "evenodd");
  tint(wholeOf(layer), matrix, HIDDEN_PART.colour, HIDDEN_PART.tint);
  context.restore();
  stroke([wholeOf(layer)], matrix, HIDDEN_PART);
}

function paintSelection({ matrix, carries }) {
  const held = heldNode();
  if (held?.hiddenPart && carries(held)) paintHiddenPart(held, matrix);
  if (state.hovered) stroke(shaped(state.hovered).filter(carries).map(lineOf), matrix, POINTED);
  if (held) stroke(shaped(held).filter(carries).map(lineOf), matrix, HELD);
}

function names(shown) {
  const things = shownOverlays().find(({ name }) => name === "things")?.nodes ?? [];
  const named = things.filter((node) => isThing(node) && node.middle && (node.facts.name || node.facts.type === "thing"));
  return named
    .sort((a, b) => b.facts.area - a.facts.area)
    .flatMap((node) =>
      shown.filter(({ carries }) => carries(node)).map(({ matrix }) => [nameOf(node), mapped(matrix, node.middle)]),
    );
}

/** The points of the hints of things, and those of the correction in hand. */
function paintHints(matrix) {
  for (const hint of state.parse.hints.filter(({ kind }) => kind === "thing")) {
    for (const point of hint.points ?? []) dot(point, matrix, HINT.colour);
  }
  for (const point of state.points) dot(point, matrix, HELD.colour, true);
}

/** Swaying layers stay within the frame. The still picture closes the gaps that they open and no outline covers. */
function startSwaying() {
  useMatrix(viewMatrix());
  context.beginPath();
  context.rect(-0.5, -0.5, ...state.parse.size);
  context.clip();
  if (state.parse.layers.every(isShown)) paintCoats(viewMatrix());
}

function paint() {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const shown = sheets();
  if (state.parallax && !state.pull) startSwaying();
  for (const sheet of shown) {
    paintPixels(sheet);
    paintOverlays(sheet);
  }
  for (const sheet of shown) paintSelection(sheet);
  if (shown[0]?.layer === null) paintHints(shown[0].matrix);
  tags(names(shown));
}

let requested = false;

function repaint() {
  if (requested) return;
  requested = true;
  requestAnimationFrame(() => {
    requested = false;
    paint();
    if (state.parallax) repaint();
  });
}

export function startPainting() {
  const looks = ["parse", "pictures", "backdrop", "opacity", "overlays", "pull", "parallax", "hidden", "solo"];
  watch([...looks, "held", "hovered", "points"], repaint);
  canvas.addEventListener("camera", repaint);
  new ResizeObserver(repaint).observe(canvas);
}
