// Charts: the pass@k curve, and histograms of time and memory as fractions of their limits.

/** @param {number} fraction */
const formatPercent = (fraction) => `${(fraction * 100).toFixed(1)}%`;

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return setChildren(setAttributes(element, attributes), children);
}

/** Draws pass@k over k, inside its 95% interval. @param {Scores} curve */
function createCurveChart(curve) {
  const [left, right, top, bottom] = [38, 350, 8, 128];
  const ks = Object.keys(curve.pass_at_k).map(Number);
  const maxK = Math.max(...ks);
  /** @param {number} k */
  const scaleK = (k) => (maxK > 20 ? Math.log(k) / Math.log(maxK) : (k - 1) / (maxK - 1));
  /** @param {number} k */
  const x = (k) => left + (right - left) * (maxK === 1 ? 0.5 : scaleK(k));
  /** @param {number} fraction */
  const y = (fraction) => bottom - (bottom - top) * fraction;
  /** A single k is drawn as a short horizontal segment. @param {(k: number) => number} getScore */
  const listPoints = (getScore) =>
    maxK === 1
      ? [-24, 24].map((side) => `${x(1) + side},${y(getScore(1))}`)
      : ks.map((k) => `${x(k)},${y(getScore(k))}`);
  /** @param {ByK<number> | undefined} scores @param {string} style @param {string} name */
  const createLine = (scores, style, name) =>
    scores &&
    createSvgElement("polyline", { class: style, points: listPoints((k) => scores[k]).join(" ") }, createSvgElement("title", {}, name));

  const [low, high] = [0, 1].map((side) => listPoints((k) => curve.pass_at_k_interval[k][side]));
  const roundKs = [1, 2, 5, 10, 20, 50, 100, 1000, 10000].filter((k) => x(k) < right - 24);
  const labelled = maxK <= 10 ? ks : [...roundKs, maxK];
  return createSvgElement(
    "svg",
    { viewBox: "0 0 360 148", role: "img", "aria-label": "pass@k by k" },
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((fraction) => [
      createSvgElement("line", { class: "rule", x1: left, x2: right, y1: y(fraction), y2: y(fraction) }),
      createSvgElement("text", { x: left - 6, y: y(fraction) + 4, "text-anchor": "end" }, `${fraction * 100}%`),
    ]),
    ...labelled.map((k) =>
      createSvgElement("text", { x: x(k), y: bottom + 16, "text-anchor": "middle" }, k === 1 ? "k = 1" : `${k}`),
    ),
    createSvgElement("polygon", { class: "band", points: [...low, ...high.reverse()].join(" ") }),
    createLine(curve.pass_at_k_upper_bound, "curve other", "upper bound"),
    createLine(curve.base_pass_at_k, "curve other", "base tests"),
    createLine(curve.pass_at_k, "curve", "pass@k"),
    ...ks.map((k) => {
      const title = createSvgElement("title", {}, `pass@${k}: ${formatScore(curve, `${k}`)}`);
      return createSvgElement("circle", { cx: x(k), cy: y(curve.pass_at_k[k]), r: ks.length > 20 ? 2 : 3 }, title);
    }),
  );
}

/**
 * Draws a histogram of the fraction of a limit that each sample used, on a logarithmic scale that ends at the limit.
 * @param {Row[]} rows
 * @param {"time" | "memory"} resource
 * @param {string[]} verdicts
 */
function createHistogram(rows, resource, verdicts) {
  const [decades, binsPerDecade] = [6, 4];
  const binCount = decades * binsPerDecade;
  /** @type {Record<string, number>[]} */
  const bins = Array.from({ length: binCount }, () => ({}));
  for (const row of rows) {
    // A sample whose allocation was denied reached its limit, however little it had allocated.
    const fraction = row.verdict === `${resource}_limit` ? 1 : row[resource];
    if (fraction === null) continue;
    const bin = bins[Math.max(0, Math.min(binCount - 1, Math.floor(binCount + Math.log10(fraction) * binsPerDecade)))];
    bin[row.verdict] = (bin[row.verdict] ?? 0) + 1;
  }
  const totals = bins.map((bin) => Object.values(bin).reduce((sum, samples) => sum + samples, 0));
  const maxTotal = Math.max(1, ...totals);
  /** @param {number} index */
  const formatBinEdge = (index) => (index === 0 ? "0" : `${Number((100 * 10 ** ((index - binCount) / binsPerDecade)).toPrecision(2))}%`);
  const bars = bins.map((bin, index) => {
    const parts = verdicts.filter((verdict) => bin[verdict]).map((verdict) =>
      applyVerdictColor(verdict, h("span", { style: `flex-grow: ${bin[verdict]}` })),
    );
    const title = `${formatCount(totals[index], "sample")} used ${formatBinEdge(index)} to ${formatBinEdge(index + 1)} of the limit`;
    const height = totals[index] && Math.max(3, (100 * totals[index]) / maxTotal);
    return h("div", { title, style: `height: ${height}%` }, ...parts);
  });
  const ticks = ["≤ 0.0001%", "0.01%", "1%", "limit"].map((tick) => h("span", {}, tick));
  return [h("div", { class: "histogram", id: `${resource}-histogram` }, ...bars), h("div", { class: "ticks" }, ...ticks)];
}
