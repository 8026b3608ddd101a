// Making elements. Strings become text nodes, so users' text is never read as markup.

export const $ = (id) => document.getElementById(id);

/** Attributes and children that are null, undefined or false are left out. */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  const given = (value) => value !== null && value !== undefined && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made[name] = value;
    else if (given(value)) made.setAttribute(name, value);
  }
  made.append(...children.filter(given));
  return made;
}
