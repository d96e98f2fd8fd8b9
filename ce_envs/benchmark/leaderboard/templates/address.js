// The address holds the view, so that links, reloading and Back all work. A control changes only the address.

function currentView() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const ofSuite = CONTESTS.filter((each) => each.suite === fields.get("suite"));
  const candidates = ofSuite.length ? ofSuite : CONTESTS;
  const contest = candidates.find((each) => each.track === fields.get("track")) ?? candidates[0];
  const complete = contest.agents.filter((agent) => agent.complete);
  const names = fields.getAll("show");
  const shown = complete.filter((agent) => (names.length ? names.includes(agent.name) : agent.main));
  return { fields, contest, complete, shown };
}

const addressOf = ({ suite, track }) => new URLSearchParams({ suite, track });

/** Give some fields new lists of values, and keep the others. */
function change(changes) {
  const { fields, contest } = currentView();
  const next = new URLSearchParams();
  const all = { suite: [contest.suite], track: [contest.track] };
  for (const name of fields.keys()) all[name] ??= fields.getAll(name);
  for (const [name, values] of Object.entries({ ...all, ...changes })) {
    for (const value of values) next.append(name, value);
  }
  location.hash = next;
}

function showNavigation({ contest }) {
  const suites = [...new Set(CONTESTS.map((each) => each.suite))].map((suite) => {
    const own = CONTESTS.filter((each) => each.suite === suite);
    return own.find((each) => each.track === contest.track) ?? own[0];
  });
  showLinks("suites", suites, "suite", contest);
  showLinks("tracks", CONTESTS.filter((each) => each.suite === contest.suite), "track", contest);
}

function showLinks(id, targets, field, current) {
  const nav = document.getElementById(id);
  const hadFocus = nav.contains(document.activeElement);
  const links = targets.map((each) =>
    html("a", { href: `#${addressOf(each)}`, "aria-current": each === current }, each[field]),
  );
  nav.replaceChildren(nav.firstElementChild, ...links);
  if (hadFocus) links[targets.indexOf(current)].focus();
}
