"use strict";
const parse = JSON.parse(document.getElementById("parse").textContent);
const $ = (id) => document.getElementById(id);
const [width, height] = parse.size;
const frame = { x: -0.5, y: -0.5, width, height };
const picture = $("picture");
const rgb = (colour) => `rgb(${colour})`;
const kindOf = (id) => id.split("/")[0];
const ofKind = (...kinds) => Object.keys(parse.nodes).filter((id) => kinds.includes(kindOf(id)));

const parts = new Map(), wholes = new Map();
for (const { source, target, relation } of parse.edges) {
  if (relation !== "part") continue;
  if (!parts.has(source)) parts.set(source, []);
  parts.get(source).push(target);
  wholes.set(target, source);
}

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const ringPath = (rings) => rings.map((ring) => `M${ring.join(" ")}Z`).join("");

// The pixels of a node are those of its parts, if it has any.
function shapeOf(id) {
  if (parts.has(id)) {
    const shapes = parts.get(id).filter((part) => kindOf(part) !== "texture").map(shapeOf);
    return { area: shapes.map((shape) => shape.area).join(""), line: shapes.map((shape) => shape.line).join("") };
  }
  const { rings, points } = parse.nodes[id] ?? {};
  return { area: rings ? ringPath(rings) : "", line: points ? `M${points.join(" ")}` : "" };
}

// The picture: a backdrop, or the surfaces pulled apart, under one group for each stage.

const backdrop = add(add(picture, "g", { id: "flat" }), "image", { id: "pixels", ...frame, preserveAspectRatio: "none" });
const stack = add(picture, "g", { id: "stack", class: "off" });
const overlays = add(picture, "g");
const light = add(picture, "g", { id: "light" });

for (const name of Object.keys(parse.backdrops)) add($("backdrop"), "option", {}, name);
$("backdrop").onchange = () => backdrop.setAttribute("href", parse.backdrops[$("backdrop").value]);
$("backdrop").onchange();

const surfaces = ofKind("surface").sort((a, b) => parse.nodes[a].facts.rank - parse.nodes[b].facts.rank);
const ranks = [...new Set(surfaces.map((id) => parse.nodes[id].facts.rank))];
const sheets = new Map(surfaces.map((id, index) => {
  const { rings, colour } = parse.nodes[id], sheet = add(stack, "g", { "data-node": id });
  add(sheet, "path", { d: ringPath(rings), fill: rgb(colour ?? [200, 200, 200]), stroke: "#1e1e22", "stroke-dasharray": "4 3" });
  add(add(sheet, "clipPath", { id: `visible-${index}` }), "path", { d: shapeOf(id).area });
  add(sheet, "use", { href: "#pixels", "clip-path": `url(#visible-${index})` });
  return [id, sheet];
}));

const [blue, orange, green, vermilion, sky, purple, yellow] = parse.palette.map(rgb);
const styles = {
  regions: [["region"], (facts) => ({ fill: rgb(parse.models[facts.model]), "fill-opacity": 0.25, stroke: "#fff" })],
  layers: [["surface"], () => ({ fill: "none", stroke: yellow, "stroke-width": 1.5, "stroke-dasharray": "5 3" })],
  sketch: [["stroke"], (facts) => ({ fill: "none", stroke: facts.type === "edge" ? sky : orange, "stroke-width": 0.7 + 2 * facts.salience })],
  curves: [["curve"], (facts) => ({ fill: "none", stroke: facts.group ? [green, blue, purple][facts.group % 3] : vermilion, "stroke-width": 2.5 })],
  objects: [["face", "text"], (facts) => ({ fill: "transparent", stroke: facts.type === "face" ? orange : green, "stroke-width": 2.5 })],
};
const shown = parse.stages.includes("regions") ? ["regions", "objects", "curves"] : parse.stages;
for (const [stage, [kinds, style]] of Object.entries(styles)) {
  if (!parse.stages.includes(stage)) continue;
  const group = add(overlays, "g", { id: `stage-${stage}` });
  for (const id of ofKind(...kinds)) {
    const { rings, facts } = parse.nodes[id];
    add(group, "path", { d: rings ? ringPath(rings) : shapeOf(id).line, "data-node": id, ...style(facts) });
  }
  const label = add($("stages"), "label"), toggle = add(label, "input", { type: "checkbox", id: `show-${stage}` });
  label.append(` ${stage}`);
  toggle.checked = shown.includes(stage);
  toggle.onchange = () => group.classList.toggle("off", !toggle.checked);
  toggle.onchange();
}

$("pulling").hidden = !surfaces.length;
$("pull").oninput = () => {
  const pull = $("pull").value / 100;
  for (const [id, sheet] of sheets) {
    const place = ranks.indexOf(parse.nodes[id].facts.rank) / Math.max(ranks.length - 1, 1);
    const matrix = [1 - 0.62 * pull, 0.16 * pull * height / width, 0, 1 - 0.36 * pull, 0.62 * pull * place * width, (0.02 + 0.16 * place) * pull * height];
    sheet.setAttribute("transform", `matrix(${matrix})`);
  }
  stack.classList.toggle("off", !pull);
  for (const group of [$("flat"), overlays]) group.classList.toggle("off", pull > 0);
  show(held);
};

// Zooming and moving.

let box, dragged = false;
function look(next) {
  box = next;
  picture.setAttribute("viewBox", [box.x, box.y, box.width, box.height].join(" "));
}
function zoom(factor, at = { x: box.x + box.width / 2, y: box.y + box.height / 2 }) {
  look({ x: at.x - (at.x - box.x) / factor, y: at.y - (at.y - box.y) / factor, width: box.width / factor, height: box.height / factor });
}
$("fit").onclick = () => look(frame);
$("zoom-in").onclick = () => zoom(1.5);
$("zoom-out").onclick = () => zoom(1 / 1.5);
picture.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(1.2 ** -Math.sign(event.deltaY), new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse()));
}, { passive: false });
picture.onpointerdown = () => { dragged = false; };
picture.onpointermove = (event) => {
  if (!event.buttons) return;
  const scale = picture.getScreenCTM().a;
  dragged ||= Boolean(event.movementX || event.movementY);
  look({ ...box, x: box.x - event.movementX / scale, y: box.y - event.movementY / scale });
};
look(frame);

// The graph, and its link with the picture.

const rows = new Map();
function list(parent, id) {
  const branch = parts.has(id) && add(parent, "details", id === "sketch" ? {} : { open: "" });
  const row = add(branch || parent, branch ? "summary" : "div", { "data-node": id, tabindex: 0 }, id.replace("/", " "));
  const facts = parse.nodes[id]?.facts ?? {};
  add(row, "small", {}, facts.text ?? facts.model ?? ("rank" in facts ? `rank ${facts.rank}` : facts.type === kindOf(id) ? "" : facts.type ?? ""));
  rows.set(id, row);
  for (const part of parts.get(id) ?? []) list(branch, part);
}
list($("graph"), "scene");

const relations = {
  occludes: ["in front of", "behind"], adjacent: ["next to", "next to"], bounds: ["bounds", "bounded by"],
  covers: ["lies on", "lies under"], branches: ["branches from", "has the branch"],
};
function describe(id) {
  const lines = [id.replace("/", " "), ...Object.entries(parse.nodes[id]?.facts ?? {}).map(([key, value]) => `${key}: ${value}`)];
  for (const { source, target, relation, probability } of parse.edges) {
    if (relation === "part" || (source !== id && target !== id)) continue;
    const other = source === id ? target : source;
    rows.get(other)?.classList.add("related");
    lines.push(`${relations[relation][source === id ? 0 : 1]} ${other.replace("/", " ")}${probability ? ` (p = ${probability.toFixed(2)})` : ""}`);
  }
  $("details").textContent = lines.join("\n");
}

let held = null;
function show(id) {
  light.replaceChildren();
  for (const row of $("graph").querySelectorAll(".lit, .related")) row.classList.remove("lit", "related");
  if (!id) return;
  rows.get(id).classList.add("lit");
  describe(id);
  const sheet = sheets.get(id) ?? sheets.get(wholes.get(id)), pulled = $("pull").value > 0;
  if (id === "scene" || (pulled && !sheet)) return;
  const { area, line } = shapeOf(id), transform = pulled ? sheet.getAttribute("transform") : "";
  if (!pulled) add(light, "path", { d: `M-.5,-.5h${width}v${height}H-.5Z${area}`, fill: "#000", "fill-opacity": 0.6 });
  add(light, "path", { d: area + line, transform, fill: "none", stroke: yellow, "stroke-width": 2.5 });
}

const nodeAt = (event) => event.target.closest("[data-node]")?.dataset.node ?? null;
for (const area of [picture, $("graph")]) {
  area.onmouseover = (event) => {
    const id = nodeAt(event);
    show(id ?? held);
    if (id && area === picture) rows.get(id).scrollIntoView({ block: "nearest" });
  };
  area.onmouseleave = () => show(held);
  area.onclick = (event) => {
    if (area === picture && dragged) return;
    held = nodeAt(event) === held ? null : nodeAt(event);
  };
}
$("graph").addEventListener("focusin", (event) => show(nodeAt(event)));
