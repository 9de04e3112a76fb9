// The view of one sample: its tests, the details of its first failure, and its source.

/** Returns the JSON lines of a chunk, or none if the page omits it. @param {number} chunkIndex */
async function decompressChunk(chunkIndex) {
  const base64 = document.getElementById(`chunk-${chunkIndex}`)?.textContent;
  if (!base64) return [];
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).text()).trimEnd().split("\n");
}

/** @param {Details} details */
function getSearchableText({ source, message, failure }) {
  const { input, expected, actual, stderr, trace } = failure ?? {};
  return [source, message, input, expected, actual, stderr, trace].join("\n");
}

/** @param {number} time */
const formatSeconds = (time) => (time < 1 ? `${Number((time * 1000).toPrecision(3))} ms` : `${Number(time.toFixed(2))} s`);

/** @param {number} bytes */
function formatBytes(bytes) {
  const unit = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** unit).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][unit]}`;
}

/** A letter distinguishes verdicts without color. @param {string} verdict */
const getVerdictLetter = (verdict) => (["accepted", "skipped"].includes(verdict) ? "" : verdict[0].toUpperCase());

/** @param {string} name @param {string} title @param {Child} content */
const createSection = (name, title, content) => h("section", { class: name }, h("h3", {}, title), content);

/** @param {DiffLocation} diffLocation @param {string} className */
function createDiffListing(diffLocation, className) {
  /** @type {Child[][]} */
  const lines = diffLocation.before.split("\n").map((line) => [line]);
  const token = diffLocation.token.replaceAll("\n", "\\n") || "(nothing more)";
  lines[lines.length - 1].push(h("mark", { class: className }, token), diffLocation.after);
  return createListing(lines, diffLocation.line - lines.length + 1);
}

/** @param {Failure} failure @returns {Child[]} */
function createFailureSections(failure) {
  /** @param {"input" | "expected" | "actual" | "stderr" | "trace"} name @param {string} title */
  const createTextSection = (name, title) => {
    const content = failure[name];
    if (content === undefined) return null;
    return createSection(name, title, h("pre", { class: content ? "wrap" : "muted" }, content || "(empty)"));
  };
  const { difference } = failure;
  const outputs = h("div", { class: "pair" }, createTextSection("expected", "Expected"), createTextSection("actual", "Actual"));
  return [
    createTextSection("input", `Input of ${failure.name ?? `test ${failure.index + 1}`}`),
    difference &&
      h(
        "div",
        { class: "pair difference" },
        createSection("", "First difference: expected", createDiffListing(difference.expected, "good")),
        createSection("", "First difference: actual", createDiffListing(difference.actual, "bad")),
      ),
    difference ? h("details", {}, h("summary", { class: "muted" }, "Both outputs from their start"), outputs) : outputs,
    failure.stderr && createTextSection("stderr", "Stderr and traceback"),
    createTextSection("trace", "Trace"),
  ];
}

/** @param {Details} details @param {string[]} verdicts @returns {Child[]} */
function createSampleSections(details, verdicts) {
  const { tests, limits, failure, source } = details;
  const cells = tests.map(([verdictIndex, time, memory], index) => {
    const verdict = verdicts[verdictIndex];
    const title = `Test ${index + 1}: ${verdict}, ${formatSeconds(time)}, ${formatBytes(memory)}`;
    return applyVerdictColor(verdict, h("span", { class: `cell ${verdict}`, title }, getVerdictLetter(verdict)));
  });
  const omittedCount = details.test_count - tests.length;
  const [time, memory] = [1, 2].map((column) => Math.max(0, ...tests.map((test) => test[column])));
  const statistics = [
    formatCount(details.test_count, "test"),
    limits && `at most ${formatSeconds(time)} of ${formatSeconds(limits[0])}, and ${formatBytes(memory)} of ${formatBytes(limits[1])}`,
    details.base_passed !== null && `base tests ${details.base_passed ? "passed" : "failed"}`,
  ];
  const groupRows = details.groups.map(({ name, verdict, points, max_points }) => [
    name,
    createVerdictBadge(verdict),
    [points, max_points].filter((value) => value !== undefined).join(" of "),
  ]);
  return [
    details.title && h("p", { class: "title" }, h("b", {}, details.title)),
    details.message && h("p", { class: "message" }, details.message),
    createSection(
      "tests",
      statistics.filter(Boolean).join(" · "),
      h("div", { class: "cells" }, ...cells, omittedCount > 0 && `and ${formatThousands(omittedCount)} more`),
    ),
    groupRows.length > 0 && createSection("groups", "Groups", createTable([], groupRows)),
    ...(failure ? createFailureSections(failure) : []),
    source !== null && createSection("source", "Source", createSourceListing(source, failure?.error_line ?? 0)),
  ];
}
