// The home view: the scenarios, and the list of sessions.

const PAGE_SIZE = 20;

/** @param {Scenario} scenario */
function renderScenario({ name, description, difficulties, observation_schema }) {
  const hasTasks = observation_schema.properties?.task_id !== undefined;
  /** @type {[string, string][]} */
  const levels = difficulties.map((level) => [level, level]);
  if (hasTasks) levels.unshift(["", "any"]);
  /** @param {Record<string, string>} values */
  const startEpisode = async ({ seed, ...otherValues }) => {
    const specified = Object.fromEntries(Object.entries(otherValues).filter(([, value]) => value));
    const result = await requestJson("POST", "reset", { scenario: name, seed: seed ? Number(seed) : null, ...specified });
    navigate({ session: result.session_id });
  };
  const seed = { name: "seed", type: "number", min: 0, max: Number.MAX_SAFE_INTEGER, placeholder: "random" };
  return createForm(
    { class: "card", "aria-label": name },
    startEpisode,
    h("h2", {}, name),
    h("p", { class: "muted" }, description),
    h(
      "div",
      { class: "fields" },
      difficulties.length > 0 && createField("Difficulty", createSelect({ name: "difficulty" }, levels)),
      createField("Seed", h("input", seed)),
      createField("Session name", h("input", { name: "name", placeholder: "optional" })),
      hasTasks && createField("Task", h("input", { name: "task_id", placeholder: "selected by the seed" })),
    ),
    h("button", { class: "primary" }, "Play"),
  );
}

/** @param {Session[]} sessions */
function renderSessionTable(sessions) {
  /** @param {number} time */
  const formatTime = (time) => new Date(time * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const rows = sessions.map((session) => [
    h("a", { href: `#${formatQuery({ session: session.session_id })}` }, session.session_id),
    session.name,
    session.scenario,
    session.episode_id ? (session.done ? "done" : "open") : "no episode",
    formatThousands(session.step_count),
    formatNumber(session.total_reward),
    formatTime(session.update_time),
  ]);
  return createTable(["Session", "Name", "Scenario", "State", "Steps", "Reward", "Updated"], rows);
}

/** @param {Record<string, string>} route @returns {Promise<Child[]>} */
async function renderHomeView({ name = "", id = "", order = "update_time true", page = "1" }) {
  const [orderby, desc] = order.split(" ");
  const listQuery = formatQuery({ name, id, orderby, desc, page, page_size: PAGE_SIZE });
  const [scenarios, sessionPage] = await Promise.all([loadScenarios(), requestJson("GET", `sessions?${listQuery}`)]);
  /** @type {{sessions: Session[], total: number}} */
  const { sessions, total } = sessionPage;
  /** @type {[string, string][]} */
  const orders = [
    ["update_time true", "Last updated first"],
    ["create_time true", "Newest first"],
    ["create_time false", "Oldest first"],
  ];
  const filters = createForm(
    { class: "controls", role: "search" },
    navigate,
    h("input", { name: "name", value: name, placeholder: "Exact name", "aria-label": "Exact name" }),
    h("input", { name: "id", value: id, placeholder: "Exact id", "aria-label": "Exact id" }),
    createSelect({ name: "order", "aria-label": "Order" }, orders, order),
    h("button", {}, "Filter"),
  );
  filters.querySelector("select")?.addEventListener("change", () => filters.requestSubmit());
  const goToPage = (/** @type {number} */ pageNumber) => navigate({ name, id, order, page: pageNumber });
  const emptyMessage = name || id ? "No session matches." : "No sessions here yet. Play an episode, or call POST /reset.";
  return [
    setChildren(h("div", { class: "scenarios" }), scenarios.map(renderScenario)),
    h(
      "section",
      { class: "card", id: "sessions" },
      h("h2", {}, formatCount(total, "session")),
      filters,
      sessions.length > 0 ? renderSessionTable(sessions) : h("p", { class: "muted" }, emptyMessage),
      h("nav", { class: "pager" }, ...createPager(Math.max(1, Number(page)), Math.ceil(total / PAGE_SIZE), goToPage)),
    ),
  ];
}
