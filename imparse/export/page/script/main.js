// Starts the page from the block of JSON in it.

import { startBackdrops } from "page/backdrops.js";
import { startControls } from "page/controls.js";
import { takeTool } from "page/corrections.js";
import { startDetails } from "page/details.js";
import { $ } from "page/dom.js";
import { startGestures } from "page/gestures.js";
import { startKey } from "page/key.js";
import { modelOf } from "page/model.js";
import { startPainting } from "page/paint.js";
import { hold, remember, state, update } from "page/state.js";
import { startToolbar } from "page/toolbar.js";
import { startTree } from "page/tree.js";

const data = JSON.parse($("parse").textContent);

for (const start of [startControls, startBackdrops, startPainting, startGestures, startTree, startDetails, startKey]) start();
if (data.session) startToolbar();
update({ parse: modelOf(data) });

addEventListener("keydown", ({ key }) => {
  if (key === "Escape") (state.tool ? takeTool : hold)(null);
});
// Once an action is over, and not at each step of a drag: browsers limit how often the history may be written.
for (const type of ["click", "change", "keyup"]) addEventListener(type, () => setTimeout(remember), { capture: true });
