// Line drawings on a grid of 16.

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z";
const PATHS = {
  ok: `${RING}M5.5 8.2l1.8 1.8 3.3-3.7`,
  failed: `${RING}M6 6l4 4M10 6l-4 4`,
  running: "M8 1.75a6.25 6.25 0 1 1-6.25 6.25",
  waiting: `${RING}M6.3 6.5a1.7 1.7 0 1 1 1.7 1.9v.4M8 11.2v.1`,
  skipped: `${RING}M5.5 8h5`,
  restored: `${RING}M8 5v3l2 1.3`,
  cancelled: `${RING}M3.7 3.7l8.6 8.6`,
  note: `${RING}M8 7.5V11M8 5v.1`,
  warning: "M8 2.2l6.3 11.1H1.7zM8 6.6v3M8 11.4v.1",
  chevron: "M6.5 4.5L10 8l-3.5 3.5",
  play: "M4.5 2.8v10.4L13 8z",
  again: "M13 8a5 5 0 1 1-1.6-3.7M11.8 1.8v2.8H9",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  save: "M8 2v8M5 7.2l3 3 3-3M2.5 11v2.5h11V11",
  add: "M8 3v10M3 8h10",
  remove: "M4 4l8 8M12 4l-8 8",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 0 0 0-9.5zM10.5 10.5L14 14",
  pulse: "M1 8h3l2-5 4 10 2-5h3",
  code: "M5 4L1.5 8 5 12M11 4l3.5 4-3.5 4",
  theme: "M13.6 9.6A5.9 5.9 0 1 1 6.4 2.4a4.7 4.7 0 0 0 7.2 7.2z",
};

/** @typedef {keyof typeof PATHS} IconName */

/**
 * @param {IconName} name
 * @param {string} className
 */
export function icon(name, className = "") {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon ${className}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
