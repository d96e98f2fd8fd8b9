// The heat maps. Each is one stop for the Tab key, and the arrow keys move within it.

const HEAT_TICKS = [0.1, 1, 10, 100, 1000];
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const heat = (value) => `--heat: ${100 * Math.min(logScale(HEAT_TICKS).share(value), 1)}%`;

function prepareHeat(panel, contest) {
  const section = panel.querySelector(".heat");
  if (!section) return;
  const key = HEAT_TICKS.flatMap((value) => [html("i", { style: heat(value) }), value.toLocaleString("en")]);
  section.querySelector(".key").append(...key);
  for (const table of section.querySelectorAll("table")) fillHeat(table, contest);

  const read = ({ target }) => {
    if (target.matches("td[aria-label]")) section.querySelector("output").textContent = target.getAttribute("aria-label");
  };
  section.addEventListener("pointermove", read);
  section.addEventListener("focusin", (event) => {
    if (!event.target.matches("td")) return;
    event.target.closest("table").querySelector("[tabindex='0']").tabIndex = -1;
    event.target.tabIndex = 0;
    read(event);
  });
  section.addEventListener("keydown", (event) => {
    const cell = event.target;
    if (!(event.key in STEPS && cell.matches("td"))) return;
    const [down, across] = STEPS[event.key];
    cell.closest("tbody").rows[cell.parentNode.sectionRowIndex + down]?.cells[cell.cellIndex + across]?.focus();
    event.preventDefault();
  });
}

function fillHeat(table, contest) {
  const scenarios = contest.scenarios[table.dataset.kind];
  const rows = contest.agents.filter((agent) => agent.complete).map((agent) => {
    const cells = agent.heat[table.dataset.kind].map((value, place) =>
      html("td", { tabindex: -1, style: heat(value), "aria-label": `${agent.name} in ${scenarios[place]}: ${number(value)}` }),
    );
    const name = html("th", { scope: "row", class: "label" }, html("div", {}, ...named(agent)));
    return html("tr", { class: agent.own ? "own" : "" }, name, ...cells);
  });
  const names = scenarios.map((name) => html("th", { scope: "col" }, html("span", {}, name)));
  table.append(html("tbody", {}, ...rows), html("tfoot", {}, html("tr", {}, html("td", { class: "label" }), ...names)));
  table.querySelector("tbody td").tabIndex = 0;
}
