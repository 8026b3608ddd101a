// Correcting the parse: a tool gathers its points, and the server turns them into hints and parses again.

import { thingAt } from "page/hit.js";
import { closest, isThing, modelOf } from "page/model.js";
import { ask } from "page/server.js";
import { areaOf, covers } from "page/shapes.js";
import { heldNode, hold, state, update } from "page/state.js";

/** Each tool's prompts, one for each point. With `fromHeld`, the selected thing gives the first. */
export const TOOLS = {
  pick: { label: "Pick", prompts: ["Click a thing that was missed."] },
  join: { label: "Join", fromHeld: true, prompts: ["Click one piece of the thing.", "Click the piece that belongs with it."] },
  part: { label: "Part", prompts: ["Click one of the two things.", "Click the other."] },
  front: { label: "To front", fromHeld: true, prompts: ["Click what should be in front of all that it touches."] },
  rename: { label: "Rename", fromHeld: true, prompts: ["Click the thing to name."] },
};

/** A point on what shows of the thing or layer above a node: where it was clicked, if that will do. */
function pointOn(node, clicked) {
  const whole = closest(node, (other) => isThing(other) || other.kind === "surface");
  return whole && clicked && covers(areaOf(whole), clicked) ? clicked : whole?.middle;
}

/** Ask the server for a change, and show the parse that it answers with. Ids do not outlast a change, but points do. */
export async function change(path, body = {}) {
  if (state.busy) return;
  update({ busy: true, notice: { text: path === "save" ? "Saving…" : "Working…" } });
  const answer = await ask(path, body);
  update({ busy: false, tool: null, points: [] });
  if (!answer) return;
  const renewed = path === "save" ? {} : { held: null, open: [], hidden: [], solo: null };
  const { photo } = state.pictures;
  const notice = { text: answer.session.said };
  update({ parse: modelOf(answer), pictures: photo ? { photo } : {}, hovered: null, notice, ...renewed });
  if (body.points) hold(thingAt(body.points[0]), body.points[0]);
}

export const correct = (more) => change("correct", { action: state.tool, points: state.points, ...more });

export const hasAllPoints = () => state.points.length === TOOLS[state.tool]?.prompts.length;

function addPoint(point) {
  if (hasAllPoints()) return;
  const pixel = point.map((value, axis) => Math.min(Math.max(Math.round(value), 0), state.parse.size[axis] - 1));
  update({ points: [...state.points, pixel] });
  if (hasAllPoints() && state.tool !== "rename") correct();
}

/** Take up a tool, or with null put it down. The layers are put together again, since hints are points of the image. */
export function takeTool(tool) {
  if (state.busy) return;
  update({ tool, points: [], notice: null, ...(tool && { pull: 0, parallax: false, hidden: [], solo: null }) });
  const point = TOOLS[tool]?.fromHeld && pointOn(heldNode(), state.heldAt);
  if (point) addPoint(point);
}

/** A click on the picture or on a row: a point for the tool in hand, or else a selection. */
export function choose(hit) {
  if (!state.tool) return hold(hit?.node, hit?.point);
  const point = hit?.point ?? pointOn(hit?.node);
  if (point && !state.busy) addPoint(point);
}
