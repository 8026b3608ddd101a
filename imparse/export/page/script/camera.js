// Which part of the image the canvas shows. Screen points are CSS pixels from the canvas's corner.

import { $ } from "page/dom.js";
import { state } from "page/state.js";

const canvas = $("picture");
const LEAST_ZOOM = 0.5; // of the size that fits
const LARGEST_PIXEL = 32; // CSS pixels
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

let zoom = 1;
let centre = [0.5, 0.5]; // as shares of the image

const fitting = () => Math.min(canvas.clientWidth / state.parse.size[0], canvas.clientHeight / state.parse.size[1]);

export const screenCentre = () => [canvas.clientWidth / 2, canvas.clientHeight / 2];

export const zoomLevel = () => zoom * fitting();

export function mapped(matrix, [x, y]) {
  const point = matrix.transformPoint({ x, y });
  return [point.x, point.y];
}

/** From the image, whose pixel centres are at whole numbers, to the screen. */
export function viewMatrix() {
  const [x, y] = centre.map((share, axis) => share * state.parse.size[axis] - 0.5);
  return new DOMMatrix()
    .translate(...screenCentre())
    .scale(zoomLevel())
    .translate(-x, -y);
}

/** The middle of the screen stays on the image, so the picture cannot be lost. */
export function pan(shift) {
  centre = centre.map((share, axis) => clamp(share - shift[axis] / zoomLevel() / state.parse.size[axis], 0, 1));
  canvas.dispatchEvent(new Event("camera"));
}

export function zoomBy(factor, about = screenCentre()) {
  const before = zoom;
  zoom = clamp(zoom * factor, LEAST_ZOOM, Math.max(LARGEST_PIXEL / fitting(), 2));
  pan(screenCentre().map((middle, axis) => (middle - about[axis]) * (zoom / before - 1)));
}

export function fit() {
  zoom = 1;
  centre = [0.5, 0.5];
  pan([0, 0]);
}
