// The report's state: filters, the grid of tasks by samples, and the sample that is open.

const TASKS_PER_PAGE = 50;
/** The number of a task's samples that are rendered at a time. */
const CELLS_PER_BATCH = 200;

if (!document.getElementById("end")) {
  getElement("notes", HTMLElement).append(h("p", { class: "note" }, "This file is truncated. Write the report again."));
}
/** @type {Head} */
const head = JSON.parse(getElement("head", HTMLScriptElement).text);
/** @type {PackedRow[]} */
const packedRows = JSON.parse(getElement("rows", HTMLScriptElement).text);
/** @type {Row[]} */
const rows = packedRows.map(([task, sample, verdict, passed, message, cause, time, memory], index) => {
  return { index, task, sample, verdict: head.verdicts[verdict], passed, message, cause, time, memory };
});
const tasks = head.tasks.map(([id, difficulty]) => ({ id, difficulty, samples: 0, passed: 0 }));
for (const row of rows) {
  tasks[row.task].samples += Number(row.verdict !== "error");
  tasks[row.task].passed += row.passed;
}

const controls = {
  search: getElement("search", HTMLInputElement),
  deep: getElement("deep", HTMLInputElement),
  verdict: getElement("verdict", HTMLSelectElement),
  difficulty: getElement("difficulty", HTMLSelectElement),
  order: getElement("order", HTMLSelectElement),
};
const dialog = getElement("sample", HTMLDialogElement);
const state = {
  /** @type {string | null} The selected entry of `summary.common_errors`. */
  cause: null,
  /** @type {Row[][]} The samples that match, by task. */
  groups: [],
  /** Incremented whenever the filters change, which cancels a search in progress. */
  generation: 0,
  /** @type {Row | null} */
  open: null,
};

/** Flags the rows whose source or failure details contain `query`. @param {string} query @param {number} generation */
async function searchDetails(query, generation) {
  const matches = new Uint8Array(rows.length);
  const [pattern, encoded] = [query, JSON.stringify(query).slice(1, -1)].map(
    (text) => new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"),
  );
  const chunkCount = Math.ceil(rows.length / head.samples_per_chunk);
  let nextChunkIndex = 0;
  const searchChunks = async () => {
    while (nextChunkIndex < chunkCount && generation === state.generation) {
      const chunkIndex = nextChunkIndex++;
      if (chunkIndex % 50 === 0) setChildren(getElement("matches", HTMLElement), [`Searching: ${Math.round((100 * chunkIndex) / chunkCount)}%`]);
      (await decompressChunk(chunkIndex)).forEach((line, lineIndex) => {
        matches[chunkIndex * head.samples_per_chunk + lineIndex] = Number(encoded.test(line) && pattern.test(getSearchableText(JSON.parse(line))));
      });
    }
  };
  // Decompression is asynchronous, so several chunks are in flight at a time.
  await Promise.all(Array.from({ length: 8 }, searchChunks));
  return matches;
}

/** Returns the search box's row predicate: `#12` selects a sample, `"id"` a task, and other text is a substring. */
async function createSearchPredicate() {
  const input = controls.search.value.trim();
  const query = input.toLowerCase();
  if (/^#\d+$/.test(query)) return (/** @type {Row} */ row) => row.sample === Number(query.slice(1));
  const exactTaskIndex = tasks.findIndex((task) => input === `"${task.id}"`);
  if (exactTaskIndex >= 0) return (/** @type {Row} */ row) => row.task === exactTaskIndex;
  const inTask = tasks.map((task) => task.id.toLowerCase().includes(query));
  const inMessage = head.messages.map((message) => message.toLowerCase().includes(query));
  const inDetails = query && controls.deep.checked ? await searchDetails(query, state.generation) : [];
  return (/** @type {Row} */ row) => inTask[row.task] || inMessage[row.message] || inDetails[row.index] === 1;
}

async function applyFilters() {
  const generation = ++state.generation;
  const matchesSearch = await createSearchPredicate();
  if (generation !== state.generation) return;
  const [verdict, difficulty] = [controls.verdict.value, controls.difficulty.value];
  const matching = rows.filter(
    (row) =>
      (!verdict || row.verdict === verdict) &&
      (!difficulty || tasks[row.task].difficulty === difficulty) &&
      (state.cause === null || head.causes[row.cause] === state.cause) &&
      matchesSearch(row),
  );
  /** @type {Row[][]} */
  const byTask = tasks.map(() => []);
  for (const row of matching) byTask[row.task].push(row);
  state.groups = byTask.filter((group) => group.length > 0);
  if (controls.order.value) {
    /** @param {Row[]} group */
    const getPassRate = ([{ task }]) => tasks[task].passed / Math.max(1, tasks[task].samples);
    const sign = controls.order.value === "hardest" ? 1 : -1;
    state.groups.sort((a, b) => sign * (getPassRate(a) - getPassRate(b)));
  }

  const isFiltered = Boolean(verdict || difficulty || controls.search.value);
  const found = `${formatCount(matching.length, "sample")} of ${formatCount(state.groups.length, "task")}`;
  setChildren(getElement("matches", HTMLElement), [found, state.cause && ` with “${state.cause}”`]);
  getElement("clear", HTMLElement).hidden = !isFiltered;
  for (const choice of document.querySelectorAll(".choice")) {
    choice.ariaPressed = `${choice.getAttribute("data-filter") === `${verdict} ${state.cause ?? ""}`}`;
  }
  setChildren(getElement("histograms", HTMLElement), [
    h("h3", {}, `Time: each ${isFiltered ? "matching " : ""}sample's slowest test`),
    ...createHistogram(matching, "time", head.verdicts),
    h("h3", {}, `Memory: each ${isFiltered ? "matching " : ""}sample's peak`),
    ...createHistogram(matching, "memory", head.verdicts),
  ]);
  drawGrid(1);
}

/** @param {Row[]} group @param {number} startIndex @returns {HTMLElement[]} */
function createSampleCells(group, startIndex) {
  const cells = group.slice(startIndex, startIndex + CELLS_PER_BATCH).map((row) => {
    const name = `Sample ${row.sample}: ${row.verdict}`;
    const title = escapeControlCharacters(`${name}\n${head.messages[row.message]}`.trim());
    const attributes = { class: `cell ${row.verdict}`, title, "aria-label": name, click: () => openSample(row) };
    const letter = row.verdict === "accepted" && !row.passed ? "P" : getVerdictLetter(row.verdict);
    return applyVerdictColor(row.verdict, h("button", attributes, letter));
  });
  const remainingCount = group.length - startIndex - CELLS_PER_BATCH;
  const more = h("button", { class: "link" }, `${formatThousands(remainingCount)} more`);
  more.addEventListener("click", () => more.replaceWith(...createSampleCells(group, startIndex + CELLS_PER_BATCH)));
  return remainingCount > 0 ? [...cells, more] : cells;
}

/** @param {number} page */
function drawGrid(page) {
  const groups = state.groups.slice((page - 1) * TASKS_PER_PAGE, page * TASKS_PER_PAGE);
  const lines = groups.map((group) => {
    const task = tasks[group[0].task];
    const id = task.id.slice(0, 200);
    const difficulty = task.difficulty && h("span", { class: "muted" }, task.difficulty.slice(0, 40));
    return h(
      "div",
      { class: "task" },
      h("span", { class: "name", title: escapeControlCharacters(id) }, id, difficulty),
      h("span", { class: "rate muted", title: "passed / graded" }, `${task.passed}/${task.samples}`),
      h("div", { class: "cells" }, ...createSampleCells(group, 0)),
    );
  });
  setChildren(getElement("grid", HTMLElement), lines);
  const showPage = (/** @type {number} */ pageNumber) => {
    drawGrid(pageNumber);
    getElement("samples", HTMLElement).scrollIntoView();
  };
  setChildren(getElement("pager", HTMLElement), createPager(page, Math.ceil(state.groups.length / TASKS_PER_PAGE), showPage));
}

/** Opens the matching sample at `offset` from the open one. @param {number} offset */
function openAdjacentSample(offset) {
  const matching = state.groups.flat();
  const next = state.open && matching[matching.indexOf(state.open) + offset];
  if (next) openSample(next);
}

/** @param {Row} row */
async function openSample(row) {
  state.open = row;
  const line = (await decompressChunk(Math.floor(row.index / head.samples_per_chunk)))[row.index % head.samples_per_chunk];
  if (state.open !== row) return;
  const sections = line
    ? createSampleSections(JSON.parse(line), head.verdicts)
    : [h("p", { class: "note" }, "This page omits the details of this sample. They are in the results file.")];
  setChildren(dialog, [
    h(
      "header",
      {},
      h("h2", {}, tasks[row.task].id.slice(0, 200), h("span", { class: "muted" }, ` sample ${row.sample}`)),
      h("button", { "aria-label": "Previous sample", click: () => openAdjacentSample(-1) }, "←"),
      h("button", { "aria-label": "Next sample", click: () => openAdjacentSample(1) }, "→"),
      h("button", { click: () => dialog.close() }, "Close"),
    ),
    h("article", { tabindex: -1 }, h("p", {}, createVerdictBadge(row.verdict)), ...sections),
  ]);
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("article")?.focus({ preventScroll: true });
  dialog.scrollTop = 0;
  history.replaceState(null, "", `#sample-${row.sample}`);
}

/** Replaces every filter. @param {{search?: string, verdict?: string, cause?: string | null}} filters */
function setFilters({ search = "", verdict = "", cause = null }) {
  controls.search.value = search;
  controls.verdict.value = verdict;
  controls.difficulty.value = "";
  state.cause = cause;
  applyFilters();
}

function initializePage() {
  const { summary, comparison } = head;
  const facts = [
    `${formatCount(summary.samples, "sample")} of ${formatCount(summary.tasks, "task")}`,
    summary.compare && `compared by ${summary.compare}`,
    summary.engine && `engine ${summary.engine}`,
  ];
  setChildren(getElement("facts", HTMLElement), [facts.filter(Boolean).join(" · ")]);
  getElement("notes", HTMLElement).append(...head.notes.map((note) => h("p", { class: "note" }, note)));
  getElement("scores", HTMLElement).append(h("div", {}, ...createScoresCard(head)));
  const verdicts = createVerdictsCard(summary, (verdict, cause) =>
    setFilters(controls.verdict.value === verdict && state.cause === cause ? {} : { verdict, cause }),
  );
  getElement("verdicts", HTMLElement).append(h("div", {}, ...verdicts));
  if (comparison) {
    const card = createComparisonCard(comparison, (task) => {
      setFilters({ search: `"${task}"` });
      getElement("samples", HTMLElement).scrollIntoView();
    });
    setChildren(getElement("against", HTMLElement), card).hidden = false;
  }

  for (const value of Object.keys(summary.verdicts)) {
    controls.verdict.append(h("option", { value }, value.replace("_", " ")));
  }
  for (const value of head.difficulties) controls.difficulty.append(h("option", { value }, value.slice(0, 40)));
  controls.difficulty.hidden = head.difficulties.length === 0;
  controls.verdict.addEventListener("input", () => (state.cause = null));
  getElement("filters", HTMLElement).addEventListener("input", applyFilters);
  getElement("filters", HTMLElement).addEventListener("submit", (event) => event.preventDefault());
  getElement("clear", HTMLElement).addEventListener("click", () => setFilters({}));
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => history.replaceState(null, "", "#"));
  dialog.addEventListener("keydown", (event) => {
    // Inside a `pre` element the arrow keys scroll.
    if (event.target instanceof HTMLPreElement) return;
    if (event.key === "ArrowLeft") openAdjacentSample(-1);
    if (event.key === "ArrowRight") openAdjacentSample(1);
  });

  applyFilters();
  const linked = rows.find((row) => location.hash === `#sample-${row.sample}`);
  if (linked) openSample(linked);
}

initializePage();
