// The cards above the grid: scores, verdicts, and the comparison with a baseline.

/**
 * Formats a score, or its range if some samples have the verdict `error`.
 * @param {Scores} scores @param {string} k
 */
const formatScore = (scores, k) => scores.pass_at_k_range?.[k].map(formatPercent).join(" to ") ?? formatPercent(scores.pass_at_k[k]);

/** @param {Head} head @returns {Child[]} */
function createScoresCard({ summary, curve, difficulties }) {
  if (!("1" in curve.pass_at_k)) return [h("p", { class: "muted" }, "No sample was graded.")];
  /** @param {Scores} scores @param {string} k */
  const formatInterval = (scores, k) => scores.pass_at_k_interval[k].map(formatPercent).join(" to ");
  const { base_pass_at_k: base, pass_at_k_upper_bound: bound } = summary;
  const ks = Object.keys(summary.pass_at_k);
  const titles = ["", base ? "plus" : "score", "95% interval", base && "base", bound && "upper bound"];
  const scoreRows = ks.map((k) =>
    [
      `pass@${k}`,
      formatScore(summary, k),
      formatInterval(summary, k),
      base && (summary.base_pass_at_k_range?.[k].map(formatPercent).join(" to ") ?? formatPercent(base[k])),
      bound && formatPercent(bound[k]),
    ].filter((cell) => cell !== undefined),
  );
  const difficultyRows = difficulties.map((name) => {
    const scores = summary.by_difficulty?.[name];
    return [name.slice(0, 40), formatThousands(scores?.tasks ?? 0), ...ks.map((k) => scores && formatScore(scores, k))];
  });
  return [
    h(
      "p",
      { class: "headline" },
      h("strong", {}, formatScore(curve, "1")),
      h("span", { class: "muted" }, ` pass@1 (${formatInterval(curve, "1")})`),
    ),
    createCurveChart(curve),
    scoreRows.length > 0 && createTable(titles.filter((title) => title !== undefined), scoreRows),
    difficultyRows.length > 0 &&
      h(
        "details",
        {},
        h("summary", { class: "muted" }, "By difficulty"),
        createTable(["difficulty", "tasks", ...ks.map((k) => `pass@${k}`)], difficultyRows),
      ),
  ];
}

/**
 * @param {Summary} summary
 * @param {(verdict: string, cause: string | null) => void} toggleFilter
 * @returns {Child[]}
 */
function createVerdictsCard(summary, toggleFilter) {
  /** @param {string} verdict @param {string | null} cause @param {number} count */
  const createFilterButton = (verdict, cause, count) =>
    h(
      "button",
      {
        class: "choice",
        title: cause ?? undefined,
        "data-filter": `${verdict} ${cause ?? ""}`,
        click: () => toggleFilter(verdict, cause),
      },
      createVerdictDot(verdict),
      h("span", { class: "name" }, cause ?? verdict.replace("_", " ")),
      h("span", {}, formatThousands(count)),
      cause === null && h("span", { class: "share muted" }, formatPercent(count / summary.samples)),
    );
  const verdicts = Object.entries(summary.verdicts);
  const segments = verdicts.map(([verdict, count]) =>
    applyVerdictColor(verdict, h("span", { style: `flex-grow: ${count}`, title: `${verdict}: ${formatThousands(count)}` })),
  );
  return [
    h("div", { class: "stacked-bar" }, ...segments),
    ...verdicts.map(([verdict, count]) => createFilterButton(verdict, null, count)),
    summary.common_errors.length > 0 && h("h3", {}, "Most common errors"),
    ...summary.common_errors.map((error) => createFilterButton(error.verdict, error.message, error.count)),
  ];
}

/** @param {RunComparison} comparison @param {(taskId: string) => void} showTask @returns {Child[]} */
function createComparisonCard(comparison, showTask) {
  const maxListedTasks = 500;
  /** @param {number} fraction */
  const formatChange = (fraction) => `${fraction < 0 ? "−" : "+"}${Math.abs(fraction * 100).toFixed(1)}`;
  const scoreRows = Object.entries(comparison.pass_at_k).map(([k, change]) => {
    const [direction, className] = change.difference > 0 ? ["better", "good"] : ["worse", "bad"];
    return [
      `pass@${k}`,
      change.significant ? h("b", { class: className }, `${direction}: more than noise`) : "within noise",
      formatPercent(change.baseline),
      formatPercent(change.score),
      h("b", {}, formatChange(change.difference)),
      change.interval.map(formatChange).join(" to "),
      change.p_value < 0.001 ? "< 0.001" : change.p_value.toFixed(3),
    ];
  });
  /** @param {string} title @param {TaskChange[]} tasks */
  const createTaskList = (title, tasks) => {
    const rows = tasks.slice(0, maxListedTasks).map((task) => [
      h("button", { class: "link", click: () => showTask(task.task_id) }, task.task_id.slice(0, 200)),
      `${task.baseline.passed}/${task.baseline.samples} → ${task.passed}/${task.samples}`,
    ]);
    const truncationNote = tasks.length > maxListedTasks ? `, of which ${maxListedTasks} are listed` : "";
    return h(
      "div",
      { id: title.toLowerCase() },
      h("h3", {}, `${title} on ${formatCount(tasks.length, "task")}${truncationNote}`),
      h("div", { class: "changes" }, createTable([], rows)),
    );
  };
  return [
    h("h2", {}, `Against ${comparison.baseline}, on the ${formatCount(comparison.tasks, "task")} that both have`),
    ...comparison.notes.map((note) => h("p", { class: "note" }, note)),
    createTable(["", "", "baseline", "this run", "change", "95% interval", "p"], scoreRows),
    h("div", { class: "pair" }, createTaskList("Gained", comparison.gained), createTaskList("Lost", comparison.lost)),
  ];
}
