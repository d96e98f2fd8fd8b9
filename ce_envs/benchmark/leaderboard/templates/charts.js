// The curves, the chart of regret against return, and the boxes that choose their agents.

const MARGIN = { left: 54, right: 14, top: 10, bottom: 40 };
const SMALLEST = 0.01; // Logarithmic scales stop here.
const MOST_BANDS = 8;

function prepareChooser(panel, contest) {
  const chooser = panel.querySelector(".chooser");
  if (!chooser) return;
  const choose = (names) => change({ show: names.length ? names : [""] });
  for (const agent of contest.agents.filter((each) => each.complete)) {
    const box = html("input", { type: "checkbox", value: agent.name });
    chooser.lastElementChild.append(html("label", {}, box, swatch(agent), ...named(agent)));
  }
  chooser.addEventListener("change", () => choose([...chooser.querySelectorAll(":checked")].map((box) => box.value)));
  chooser.querySelector("[data-choose=main]").addEventListener("click", () => change({ show: [] }));
  chooser.querySelector("[data-choose=all]").addEventListener("click", () => choose(currentView().complete.map((each) => each.name)));
  chooser.querySelector("[data-choose=none]").addEventListener("click", () => choose([]));
}

/** Whole powers of ten around the values, or up to `end` exactly. */
function logScale(values, end) {
  const logs = values.map((value) => Math.log10(Math.max(value, SMALLEST)));
  const low = Math.floor(Math.min(...logs));
  const high = end > 1 ? Math.log10(end) : Math.max(Math.ceil(Math.max(...logs)), low + 1);
  const ticks = Array.from({ length: Math.floor(high - low + 1e-9) + 1 }, (_, step) => 10 ** (low + step));
  return { ticks, share: (value) => Math.max(0, (Math.log10(Math.max(value, SMALLEST)) - low) / (high - low)) };
}

function linearScale(values) {
  const step = [0.02, 0.05].find((each) => Math.max(...values) - Math.min(...values) < 8 * each) ?? 0.1;
  const low = Math.floor(Math.min(...values) / step - 0.2);
  const count = Math.ceil(Math.max(...values) / step + 0.2) - low;
  const ticks = Array.from({ length: count + 1 }, (_, place) => (low + place) * step);
  return { ticks, share: (value) => (value / step - low) / count };
}

/** Clear a chart, draw its axes, and return the maps from values to pixels. */
function drawAxes(chart, across, up, acrossTitle, upTitle) {
  const { width, height } = chart.getBoundingClientRect();
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const x = (value) => MARGIN.left + across.share(value) * (right - MARGIN.left);
  const y = (value) => bottom - up.share(value) * (bottom - MARGIN.top);
  const tick = (value) => value.toLocaleString("en", { notation: value >= 1e4 ? "compact" : "standard" });
  chart.replaceChildren(
    ...across.ticks.map((value) => svg("path", { class: "rule", d: `M${x(value)} ${MARGIN.top}V${bottom}` })),
    ...up.ticks.map((value) => svg("path", { class: "rule", d: `M${MARGIN.left} ${y(value)}H${right}` })),
    ...across.ticks.map((value) => svg("text", { x: x(value), y: bottom + 16 }, tick(value))),
    ...up.ticks.map((value) => svg("text", { class: "end", x: MARGIN.left - 6, y: y(value) + 4 }, tick(value))),
    svg("text", { x: (MARGIN.left + right) / 2, y: height - 4 }, acrossTitle),
    svg("text", { transform: `translate(12 ${(MARGIN.top + bottom) / 2}) rotate(-90)` }, upTitle),
  );
  return { x, y, right };
}

const ownLast = (agents) => [...agents].sort((a, b) => a.own - b.own);

function showCharts(panel, view) {
  for (const box of panel.querySelectorAll(".chooser input")) {
    box.checked = view.shown.some((agent) => agent.name === box.value);
  }
  // All classes share one scale, so that they can be compared.
  const heights = view.shown.flatMap((agent) => Object.values(agent.curves).flatMap(([mean]) => mean));
  const up = logScale([1, ...heights.map((height) => Math.max(height, 0.1))]);
  for (const chart of panel.querySelectorAll(".curves")) drawCurves(chart, view, up);
  for (const chart of panel.querySelectorAll(".returns")) drawReturns(chart, view);
}

function drawCurves(chart, { contest: { rounds }, shown }, up) {
  const { x, y } = drawAxes(chart, logScale([1], rounds.at(-1)), up, "rounds", "total swap regret");
  const points = (heights) => heights.map((height, place) => `${x(rounds[place])},${y(height)}`);
  const end = Math.min(rounds.at(-1), up.ticks.at(-1));
  chart.append(svg("path", { class: "guide", d: `M${x(1)} ${y(1)}L${x(end)} ${y(end)}` }));
  for (const agent of ownLast(shown)) {
    const [mean, low, high] = agent.curves[chart.dataset.kind];
    if (shown.length <= MOST_BANDS) {
      chart.append(svg("polygon", { ...look(agent, "band"), points: [...points(low), ...points(high).reverse()].join(" ") }));
    }
    chart.append(svg("polyline", { ...look(agent, "line"), points: points(mean).join(" ") }, svg("title", {}, agent.name)));
  }
}

function drawReturns(chart, { complete, shown }) {
  const across = logScale(complete.map((agent) => agent.score));
  const up = linearScale(complete.map((agent) => agent.earned));
  const { x, y, right } = drawAxes(chart, across, up, "score: swap regret per 1,000 rounds", "return per round");
  for (const agent of ownLast(complete)) {
    const isShown = shown.includes(agent);
    const [cx, cy] = [x(agent.score), y(agent.earned)];
    const says = svg("title", {}, `${agent.name}: score ${number(agent.score)}, return ${number(agent.earned)}`);
    if (isShown && agent.interval) {
      chart.append(svg("path", { ...look(agent, "whisker"), d: `M${x(agent.interval[0])} ${cy}H${x(agent.interval[1])}` }));
    }
    chart.append(svg("circle", { ...look(agent, isShown ? "dot" : "dot faint"), cx, cy, r: agent.own ? 7 : 4.5 }, says));
  }
  const taken = shown.map((agent) => ({ x: x(agent.score) - 6, y: y(agent.earned) + 4, width: 12 }));
  for (const agent of ownLast(shown).reverse()) placeName(chart, agent, x(agent.score), y(agent.earned), right, taken);
}

/** Write a name beside its dot, in the first place where it is inside the chart and clear of the dots and names in `taken`. */
function placeName(chart, agent, cx, cy, right, taken) {
  const text = chart.appendChild(svg("text", look(agent, "tag"), agent.name + (agent.own ? " (yours)" : "")));
  const width = text.getComputedTextLength();
  const places = [-10, 18, -23, 31, -36, 44].flatMap((down) => [cx - width / 2, cx, cx - width].map((x) => ({ x, y: cy + down, width })));
  const isClear = (own) => taken.every((other) => Math.abs(own.y - other.y) > 12 || own.x > other.x + other.width || other.x > own.x + width);
  const inside = places.filter((own) => own.x >= MARGIN.left && own.x + width <= right + MARGIN.right && own.y > 10);
  const place = inside.find(isClear) ?? inside[0] ?? { x: MARGIN.left, y: cy - 9, width };
  taken.push(place);
  fill(text, { x: place.x, y: place.y }, []);
}
