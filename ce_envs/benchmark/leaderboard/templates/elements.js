// Making elements. Names are only ever added as text.

const SVG = "http://www.w3.org/2000/svg";
const COLOURS = 10;
const DASHES = ["none", "7 4", "2 3", "9 3 2 3"];

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

/** Three significant digits, as in the tables. */
const number = (value) => (Math.abs(value) >= 999.5 ? Math.round(value).toLocaleString("en") : value.toPrecision(3));

/** The attributes with which an agent is drawn in every chart. */
function look(agent, kind) {
  const dashes = DASHES[(agent.style + Math.floor(agent.style / COLOURS)) % DASHES.length];
  const style = `--colour: var(--colour-${agent.style % COLOURS}); --dashes: ${agent.own ? "none" : dashes}`;
  return { class: `${kind}${agent.own ? " own" : ""}`, style, "data-name": agent.name };
}

const swatch = (agent) => svg("svg", { class: "swatch", "aria-hidden": true }, svg("path", { ...look(agent, "line"), d: "M0 6H26" }));
const badge = (agent) => agent.own && html("span", { class: "badge" }, "yours");
const breakable = (name) => name.split(/(?<=[_:,=/])/).flatMap((part) => [part, html("wbr")]);
const named = (agent) => [html("span", { class: "name" }, ...breakable(agent.name)), badge(agent)];
