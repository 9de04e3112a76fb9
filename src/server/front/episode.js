// The session view: the steps of an episode, and the form for the next action.

/** The maximum number of characters, list items and nesting levels that are displayed. */
const [MAX_TEXT_LENGTH, MAX_ITEM_COUNT, MAX_DEPTH] = [50_000, 200, 6];

/** @param {Json} value @returns {value is Record<string, Json>} */
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** Returns whether `value` fits on one line with its name. @param {Json} value @returns {boolean} */
function isInline(value) {
  if (Array.isArray(value)) return value.every((item) => typeof item !== "object" && isInline(item));
  return !isRecord(value) && !`${value}`.includes("\n");
}

/** @param {string} text */
const truncateText = (text) =>
  text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}… (${formatThousands(text.length - MAX_TEXT_LENGTH)} more characters)` : text;

/** Renders an observation, action or info object. @param {Json} value @returns {HTMLElement} */
function renderJson(value, name = "", depth = 0) {
  if (typeof value === "string" && name === "code") return createSourceListing(truncateText(value));
  if (typeof value === "string" && !isInline(value) && name !== "prompt") {
    return h("pre", { class: "wrap" }, truncateText(value.trimEnd()));
  }
  if (typeof value !== "object" || value === null || isInline(value)) {
    const text = truncateText([value].flat().map((item) => (typeof item === "number" ? formatNumber(item) : item)).join(", "));
    return h("p", { class: text ? "text" : "text muted" }, text || "none");
  }
  if (depth >= MAX_DEPTH) return h("pre", { class: "wrap" }, truncateText(JSON.stringify(value)));
  const entries = Object.entries(value);
  const more = entries.length > MAX_ITEM_COUNT && h("p", { class: "muted" }, `and ${formatThousands(entries.length - MAX_ITEM_COUNT)} more`);
  const displayed = entries.slice(0, MAX_ITEM_COUNT);
  if (Array.isArray(value)) {
    return h("div", { class: "items" }, ...displayed.map(([, item]) => renderJson(item, "", depth + 1)), more);
  }
  const pairs = displayed.flatMap(([key, item]) => {
    const width = { class: (!isInline(item) || key === "code" || key === "prompt") && "wide" };
    return [h("dt", width, truncateText(key).replaceAll("_", " ")), h("dd", width, renderJson(item, key, depth + 1))];
  });
  return h("dl", {}, ...pairs, more);
}

/** Splits `observation` into its feedback text and the rest. @param {Json} observation */
function splitFeedback(observation) {
  if (!isRecord(observation) || typeof observation.feedback !== "string") return { rest: observation };
  const { feedback, ...rest } = observation;
  return { feedback, rest };
}

/** @param {Step} step @param {number} number */
function renderStep({ action, observation, reward, done, info }, number) {
  const { feedback } = splitFeedback(observation);
  const { error, ...details } = info;
  const hasDetails = Object.keys(details).length > 0;
  return h(
    "section",
    { class: "card", id: "step" },
    h("h2", {}, `Step ${number}: `, h("span", { class: reward > 0 && "good" }, `reward ${formatNumber(reward)}`), done && ", the last"),
    error !== undefined && h("p", { class: "note" }, truncateText(typeof error === "string" ? error : JSON.stringify(error))),
    renderJson(action),
    feedback && h("div", { id: "feedback" }, h("h3", {}, "Feedback"), h("pre", { class: "wrap" }, truncateText(feedback))),
    hasDetails && h("details", { open: !feedback }, h("summary", { class: "muted" }, "Info"), renderJson(details)),
  );
}

/** @param {Session & {episodes: string[]}} session @param {string | null} displayed */
function renderSessionTitle({ session_id, name, episodes }, displayed) {
  const first = Math.max(0, episodes.length - 1000);
  const episodeSelect = createSelect(
    { "aria-label": "Episode", change: () => navigate({ session: session_id, episode: episodeSelect.value }) },
    episodes.slice(first).map((id, index) => [id, `Episode ${first + index + 1} of ${episodes.length}`]),
    displayed ?? undefined,
  );
  const deleteSession = async () => {
    if (!confirm(`Delete session ${session_id} and ${formatCount(episodes.length, "episode")}?`)) return;
    await requestJson("DELETE", `sessions/${encodeURIComponent(session_id)}`);
    navigate({});
  };
  const title = h("h1", {}, name || "Session", h("span", { class: "muted" }, ` ${session_id}`));
  return createForm({ class: "title" }, deleteSession, title, episodes.length > 1 && episodeSelect, h("button", {}, "Delete"));
}

/** @param {Record<string, string>} route @returns {Promise<Child[]>} */
async function renderSessionView(route) {
  /** @type {[Scenario[], Session & {episodes: string[]}]} */
  const [scenarios, session] = await Promise.all([loadScenarios(), requestJson("GET", `sessions/${encodeURIComponent(route.session)}`)]);
  const episode = session.episodes.includes(route.episode) ? route.episode : session.episode_id;
  const title = renderSessionTitle(session, episode);
  if (!episode) return [h("section", { class: "card" }, title, h("p", { class: "muted" }, "This session has no episode yet."))];

  /** @type {Replay} */
  const replay = await requestJson("GET", `replay/${encodeURIComponent(episode)}`);
  const { steps } = replay;
  const number = /^\d+$/.test(route.step) ? Math.min(Number(route.step), steps.length) : steps.length;
  const step = number > 0 ? steps[number - 1] : null;
  const names = steps.map(({ action }, index) => `${index + 1} ${typeof action.action_type === "string" ? action.action_type.slice(0, 30) : ""}`);
  const links = ["Start", ...names].map((name, index) => {
    const href = `#${formatQuery({ session: route.session, episode, step: index })}`;
    return h("a", { href, "aria-current": index === number && "step" }, name.trim());
  });
  const labels = [
    replay.scenario,
    replay.task_id,
    replay.difficulty,
    `seed ${replay.seed}`,
    replay.done ? "done" : "open",
    `total reward ${formatNumber(replay.total_reward)}`,
  ];

  const scenario = scenarios.find(({ name }) => name === replay.scenario);
  const isPlayable = !replay.done && episode === session.episode_id && number === steps.length;
  /** @param {Json} action */
  const submitAction = async (action) => {
    await requestJson("POST", "step", { session_id: route.session, action, round_number: replay.round_number });
    navigate({ session: route.session });
  };
  const actionForm = isPlayable && scenario && renderActionForm(scenario.action_schema, step?.action ?? {}, submitAction);
  const { rest } = splitFeedback(step ? step.observation : replay.observation);
  return [
    h(
      "section",
      { class: "card" },
      title,
      h("p", { class: "muted", id: "facts" }, labels.filter(Boolean).join(" · ")),
      setChildren(h("nav", { class: "steps", "aria-label": "Steps" }), links),
    ),
    h(
      "div",
      { class: "episode" },
      h("section", { class: "card", id: "observation" }, h("h2", {}, "Observation"), renderJson(rest)),
      (step || actionForm) && h("div", {}, step && renderStep(step, number), actionForm),
    ),
  ];
}
