// Show the view that the address names. A contest's parts are built when it is first shown.

const panels = [...document.querySelectorAll(".contest")];
const prepared = new Set();

function show() {
  const view = currentView();
  const panel = panels[CONTESTS.indexOf(view.contest)];
  for (const each of panels) each.hidden = each !== panel;
  if (!prepared.has(panel)) {
    for (const prepare of [prepareTables, prepareChooser, prepareHeat, prepareComparison]) prepare(panel, view.contest);
    prepared.add(panel);
  }
  document.title = `${view.contest.suite}, ${view.contest.track} track: ce_envs leaderboard`;
  showNavigation(view);
  for (const part of [showTables, showCharts, showComparison]) part(panel, view);
}

addEventListener("hashchange", show);
addEventListener("resize", () => showCharts(panels.find((each) => !each.hidden), currentView()));
show();
