// Sorting. The field `sort` is `table.column`, for the best first; with a minus before it, the worst first.

const sortName = (heading) => `${heading.closest("table").dataset.name}.${heading.dataset.key}`;

function prepareTables(panel, contest) {
  for (const row of panel.querySelectorAll("tr[data-agent]")) {
    const agent = contest.agents[row.dataset.agent];
    row.dataset.place = row.sectionRowIndex;
    row.querySelector(".label").replaceChildren(html("div", {}, swatch(agent), ...named(agent)));
  }
  for (const heading of panel.querySelectorAll("th[data-key]")) {
    heading.addEventListener("click", () => {
      const name = sortName(heading);
      change({ sort: [currentView().fields.get("sort") === name ? `-${name}` : name] });
    });
  }
}

function showTables(panel, { fields }) {
  const wanted = fields.get("sort") ?? "";
  for (const table of panel.querySelectorAll(".sortable")) {
    const headings = [...table.tHead.rows[0].cells];
    const rows = [...table.tBodies[0].rows].sort((a, b) => a.dataset.place - b.dataset.place);
    for (const heading of headings) heading.removeAttribute("aria-sort");
    const chosen = headings.find((heading) => sortName(heading) === wanted.replace(/^-/, ""));
    if (chosen) {
      const direction = (chosen.dataset.best === "high") === wanted.startsWith("-") ? 1 : -1;
      chosen.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      const value = (row) => row.cells[chosen.cellIndex].dataset.value;
      rows.sort((a, b) => order(value(a), value(b), direction, chosen.classList.contains("words")));
    }
    table.tBodies[0].append(...rows);
  }
}

function order(a, b, direction, areWords) {
  if (areWords) return direction * a.localeCompare(b);
  return a === "" || b === "" ? (a === "") - (b === "") : direction * (a - b); // Missing figures stay last.
}
