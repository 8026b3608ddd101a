// The mouse, fingers and keys on the picture.

import { fit, pan, screenCentre, zoomBy } from "page/camera.js";
import { choose } from "page/corrections.js";
import { $ } from "page/dom.js";
import { hitAt } from "page/hit.js";
import { update } from "page/state.js";

const canvas = $("picture");
const REACH = { touch: 14, other: 7 }; // screen pixels: how far off a line a click may be, and how far it may slip
const WHEEL_PIXELS = [1, 30, 300]; // in each of a wheel event's units: pixels, lines and pages
const PIXELS_TO_DOUBLE = { wheel: 400, pinch: 70 }; // a trackpad's pinch comes as a wheel event with Ctrl
const MOST_PER_EVENT = 0.5; // doublings
const KEY_STEP = 30; // screen pixels; a tenth of it with Shift
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const fingers = new Map();
let dragging = false;

const reachOf = (event) => REACH[event.pointerType] ?? REACH.other;
const between = (from, to) => [to[0] - from[0], to[1] - from[1]];
const distance = (from, to) => Math.hypot(...between(from, to));

function placeOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

function hover(place) {
  update({ hovered: hitAt(place, REACH.other)?.node ?? null });
}

function press(event) {
  if (event.button) return;
  canvas.setPointerCapture(event.pointerId);
  fingers.set(event.pointerId, placeOf(event));
  dragging = fingers.size > 1;
}

function move(event) {
  const before = fingers.get(event.pointerId);
  const now = placeOf(event);
  if (!before) return hover(now);
  dragging ||= distance(before, now) > reachOf(event);
  if (!dragging) return;
  fingers.set(event.pointerId, now);
  pan(between(before, now).map((shift) => shift / fingers.size));
  const other = [...fingers.values()].find((place) => place !== now);
  if (!other) return;
  const middle = now.map((value, axis) => (value + other[axis]) / 2);
  zoomBy(Math.max(distance(other, now), 1) / Math.max(distance(other, before), 1), middle);
}

function release(event) {
  const pressed = fingers.get(event.pointerId);
  fingers.delete(event.pointerId);
  if (pressed && !dragging && event.type === "pointerup") choose(hitAt(pressed, reachOf(event)));
}

function wheel(event) {
  event.preventDefault();
  const doublings = (-event.deltaY * WHEEL_PIXELS[event.deltaMode]) / PIXELS_TO_DOUBLE[event.ctrlKey ? "pinch" : "wheel"];
  zoomBy(2 ** Math.min(Math.max(doublings, -MOST_PER_EVENT), MOST_PER_EVENT), placeOf(event));
}

/** The keyboard points with the cross in the middle, and moves the picture under it. */
function key(event) {
  const click = () => choose(hitAt(screenCentre(), REACH.other));
  const step = () => pan(ARROWS[event.key].map((sign) => sign * KEY_STEP * (event.shiftKey ? 0.1 : 1)));
  const actions = { Enter: click, " ": click, "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit };
  const action = event.key in ARROWS ? step : actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
  hover(screenCentre());
}

const zoomIn = () => zoomBy(1.5);
const zoomOut = () => zoomBy(1 / 1.5);

export function startGestures() {
  const leave = () => update({ hovered: null });
  Object.assign(canvas, { onpointerdown: press, onpointermove: move, onpointerup: release, onpointercancel: release });
  Object.assign(canvas, { onpointerleave: leave, onblur: leave, onkeydown: key });
  canvas.addEventListener("wheel", wheel, { passive: false });
  $("zoom-in").onclick = zoomIn;
  $("zoom-out").onclick = zoomOut;
  $("fit").onclick = fit;
}
