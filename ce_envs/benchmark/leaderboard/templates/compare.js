// Two agents side by side. The fields `compare` and `with` name them.

function prepareComparison(panel, contest) {
  const pickers = [...panel.querySelectorAll(".compare select")];
  for (const picker of pickers) {
    for (const agent of contest.agents.filter((each) => each.complete)) {
      picker.append(html("option", { value: agent.name }, agent.name + (agent.own ? " (yours)" : "")));
    }
    picker.addEventListener("change", () => change(Object.fromEntries(pickers.map((each) => [each.name, [each.value]]))));
  }
}

function showComparison(panel, { fields, contest, complete }) {
  const section = panel.querySelector(".compare");
  if (!section) return;
  const chosen = (field) => complete.find((agent) => agent.name === fields.get(field));
  const first = chosen("compare") ?? complete.find((agent) => agent.own) ?? complete[0];
  const second = chosen("with") ?? complete.find((agent) => agent !== first);
  section.querySelector("[name=compare]").value = first.name;
  section.querySelector("[name=with]").value = second.name;

  const [a, b] = [first, second].map((agent) => contest.agents.indexOf(agent));
  const rows = contest.measures.map(({ title, lowIsBest, means, pairs }) => {
    // Each pair is stored once, with the sign of its difference if that is significant, and then its interval.
    const turn = a < b ? 1 : -1;
    const [sign, ...ends] = (pairs[[Math.min(a, b), Math.max(a, b)]] ?? [0]).map((value) => turn * value);
    const interval = ends.sort((low, high) => low - high).map(number).join(" to ") || "-";
    const better = sign === 0 ? "cannot be told" : ((sign < 0) === lowIsBest ? first : second).name;
    const figures = [means[a], means[b], means[a] - means[b]].map(number);
    const cells = [...figures, interval].map((text) => html("td", {}, text));
    return html("tr", {}, html("th", { scope: "row", class: "label words" }, title), ...cells, html("td", { class: "words" }, better));
  });
  const hasIntervals = Object.values(contest.measures[0].pairs)[0].length > 1;
  const headings = [first.name, second.name, "Difference", "Its 95% interval"].map((text) => html("th", { scope: "col" }, text));
  const verdict = html("th", { scope: "col", class: "words" }, hasIntervals ? "Better" : "Better, perhaps by luck");
  section.querySelector("table").replaceChildren(
    html("thead", {}, html("tr", {}, html("th", { scope: "col", class: "label words" }, "Measure"), ...headings, verdict)),
    html("tbody", {}, ...rows),
  );
}
