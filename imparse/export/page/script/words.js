// What the nodes, their values and their relations are called, with units.

const percent = (share) => `${Math.round(100 * share)}%`;
const number = (value) =>
  value.toLocaleString("en", Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
const pixels = (value, pixelSize) => `${number(value)} px${pixelSize ? ` (${number(value * pixelSize)} mm)` : ""}`;
const evidence = (value) => `${number(value)} nats (log odds)`;
const plain = (value) => (typeof value === "number" ? number(value) : ({ true: "yes", false: "no" }[value] ?? value));

export const MODELS = {
  flat: "one colour",
  shading: "smooth shading",
  texture: "texture",
  histogram: "mixed colours",
};
const TYPES = {
  thing: "A whole thing.",
  stuff: "Background stuff, such as sky, ground or a wall.",
  edge: "An edge: a step from one colour to another.",
  ridge: "A ridge: a thin line between two sides.",
  "multi-ridge": "Two thin lines side by side.",
  parallel: "Curves that run side by side.",
  tree: "Curves that branch from each other.",
};
const KINDS = {
  surface: "A surface, completed behind whatever is in front of it.",
  part: "Regions that go together, within a larger whole.",
  region: "A connected patch with one kind of look.",
  curve: "A thin structure, such as a wire, a crack or a vessel.",
  texture: "An area of fine grain, which strokes do not describe.",
  face: "A face.",
  text: "A line of text.",
  sketch: "The strokes and textures from which the picture can be redrawn.",
};
/** A value's label and its wording. Those that are null are said elsewhere. */
const FACTS = {
  type: null,
  name: null,
  rank: null,
  thing: null,
  group: null,
  parent: null,
  root: null,
  max_width_x: null,
  max_width_y: null,
  probability: ["Confidence", percent],
  subject: ["Subject of the picture", plain],
  area: ["Visible area", (value) => `${number(value)} px²`],
  model: ["Looks like", (model) => MODELS[model]],
  rival: ["Would otherwise be", (model) => MODELS[model]],
  label: ["Your label", String],
  salience: ["Chance that a person would draw it", percent],
  blur: ["Blur", pixels],
  width: ["Width", pixels],
  mean_width: ["Mean width", pixels],
  max_width: ["Largest width", pixels],
  gap: ["Gap between the lines", pixels],
  length: ["Length", pixels],
  spacing: ["Spacing", pixels],
  direction: ["Direction", (value) => `${number(value)}° clockwise from level`],
  turn: ["Turned", (value) => `${number(value)}° clockwise`],
  tortuosity: ["Winding", (value) => `${number(value)} × the straight distance`],
  contrast: ["Contrast", (value) => `${percent(Math.abs(value))} ${value < 0 ? "darker" : "lighter"} than around it`],
  chroma: ["Colour grain", (value) => `${number(value)} of 255 levels`],
  gain: ["Evidence for it", evidence],
  prior: ["Of that, the detector's", evidence],
  text: ["Reads", plain],
};
const RELATIONS = {
  occludes: ["In front of", "Behind"],
  adjacent: ["Next to", "Next to"],
  bounds: ["Runs along", "Bordered by"],
  covers: ["Lies on", "Lies under"],
  branches: ["Branches from", "Branches into"],
};

export function nameOf(node) {
  if (node.kind === "bundle") return `${node.children.length} ${node.of}s`;
  const [kind, id = ""] = (node.thing ?? node.id).split("/");
  const word = { thing: node.facts.type, surface: "layer" }[kind] ?? kind;
  return `${node.facts.name ?? word} ${id}`.trim();
}

/** A word or two beside its name. */
export function noteOf(node) {
  if (node.facts.subject) return "subject";
  if (node.kind === "surface") return node.regions.length ? "" : "illusory";
  if (node.kind === "region") return MODELS[node.facts.model];
  if (node.kind === "stroke") return node.facts.type;
  return node.note === node.facts.name ? "" : (node.note ?? "");
}

export function meaningOf(node) {
  if (node.kind === "bundle") return `They lie on ${node.parent.parent ? nameOf(node.parent) : "no one thing"}.`;
  if (node.kind === "surface" && !node.regions.length) return "A surface that is seen only by what it hides.";
  return TYPES[node.facts.type] ?? KINDS[node.kind] ?? "";
}

/** Pairs of a label and its value. */
export function factsOf(node, { levels, pixelSize }) {
  const place = node.level ? [["Place", `${node.level} of ${levels}; 1 is nearest`]] : [];
  const shown = Object.entries(node.facts).filter(([key, value]) => FACTS[key] !== null && (value !== 0 || key === "salience"));
  const worded = shown.map(([key, value]) => {
    const [label, word] = FACTS[key] ?? [key.replaceAll("_", " "), plain];
    return [label, word(value, pixelSize)];
  });
  return [...place, ...worded];
}

export const relationOf = ({ relation, outward }) => RELATIONS[relation]?.[outward ? 0 : 1] ?? relation;

export const surenessOf = ({ probability }) => (probability ? ` (${percent(probability)} sure)` : "");
