// The buttons, the prompt and the keys of the corrections. A page that is a file has none of them.

import { change, correct, hasAllPoints, TOOLS, takeTool } from "page/corrections.js";
import { $, element } from "page/dom.js";
import { thingAt } from "page/hit.js";
import { state, watch } from "page/state.js";

const IDLE = "To correct the parse, choose a tool and click the picture.";
const HISTORY = ["undo", "redo", "save"];

/** The buttons stay focusable while they cannot act, so that the keyboard does not lose its place. */
const isPossible = (name) => state.parse.session[name] && !state.busy;

function request(name) {
  if (isPossible(name)) change(name);
}

function showNaming() {
  const naming = state.tool === "rename" && hasAllPoints();
  if (naming === !$("naming").hidden) return;
  if ($("naming").contains(document.activeElement)) $("picture").focus();
  $("naming").hidden = !naming;
  if (!naming) return;
  $("name").value = thingAt(state.points[0])?.facts.name ?? "";
  $("name").focus();
  $("name").select();
}

function show() {
  for (const button of $("tools").children) button.ariaPressed = button.dataset.tool === state.tool;
  for (const name of HISTORY) $(name).ariaDisabled = !isPossible(name);
  const prompt = state.tool ? `${TOOLS[state.tool].prompts[state.points.length] ?? "Type its name."} Esc cancels.` : IDLE;
  $("prompt").textContent = state.notice?.text ?? prompt;
  $("prompt").classList.toggle("bad", Boolean(state.notice?.bad));
  $("picture").classList.toggle("aiming", Boolean(state.tool));
  document.body.ariaBusy = state.busy;
  showNaming();
}

function toolButton([tool, { label }]) {
  const onclick = (event) => {
    takeTool(state.tool === tool ? null : tool);
    const byKeyboard = event.detail === 0;
    if (byKeyboard && state.tool && !hasAllPoints()) $("picture").focus();
  };
  return element("button", { "data-tool": tool, onclick }, label);
}

function key(event) {
  const name = { z: event.shiftKey ? "redo" : "undo", y: "redo", s: "save" }[event.key.toLowerCase()];
  if (!name || !(event.ctrlKey || event.metaKey) || event.target === $("name")) return;
  event.preventDefault();
  request(name);
}

export function startToolbar() {
  $("correcting").hidden = false;
  $("history").hidden = false;
  $("tools").replaceChildren(...Object.entries(TOOLS).map(toolButton));
  for (const name of HISTORY) $(name).onclick = () => request(name);
  $("naming").onsubmit = (event) => {
    event.preventDefault();
    correct({ name: $("name").value });
  };
  addEventListener("keydown", key);
  watch(["parse", "tool", "points", "busy", "notice"], show);
}
