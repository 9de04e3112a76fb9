// DOM construction. Text enters a page only through these functions, as text nodes and attribute values.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined | (() => void)>} Attributes */

/** Escapes the control and bidirectional characters of `text`. @param {string} text */
function escapeControlCharacters(text) {
  return text
    .replaceAll("\r\n", "\n")
    .replace(
      /[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
      (character) => `\\u{${character.charCodeAt(0).toString(16)}}`,
    );
}

/**
 * Replaces the content of `element` with the truthy `children`, and returns `element`.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
function setChildren(element, children) {
  element.replaceChildren();
  for (const child of children) {
    if (child) element.append(typeof child === "string" ? escapeControlCharacters(child) : child);
  }
  return element;
}

/**
 * Sets `attributes` on `element`. A function value becomes the listener of the event that its key names.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, `${value}`);
  }
  return element;
}

/**
 * Creates an element, with the hyperscript signature.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function h(tag, attributes = {}, ...children) {
  return setChildren(setAttributes(document.createElement(tag), attributes), children);
}

/**
 * Returns the element with `id`, and throws unless it is an instance of `type`.
 * @template {HTMLElement} E
 * @param {string} id
 * @param {new () => E} type
 */
function getElement(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {number} number */
const formatThousands = (number) => number.toLocaleString("en-US");

/** @param {number} number @param {string} noun */
const formatCount = (number, noun) => `${formatThousands(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {Child[]} titles @param {Child[][]} rows */
function createTable(titles, rows) {
  /** @param {"th" | "td"} tag @param {Child[]} cells */
  const createRow = (tag, cells) => h("tr", {}, ...cells.map((cell) => h(tag, {}, cell)));
  const head = titles.length > 0 && h("thead", {}, createRow("th", titles));
  const body = setChildren(h("tbody"), rows.map((cells) => createRow("td", cells)));
  return h("div", { class: "scroll" }, h("table", {}, head, body));
}

/** @param {number} page From 1. @param {number} pageCount @param {(page: number) => void} showPage */
function createPager(page, pageCount, showPage) {
  if (pageCount <= 1 && page <= 1) return [];
  return [
    h("button", { disabled: page <= 1, click: () => showPage(page - 1) }, "Previous"),
    h("span", { class: "muted" }, `Page ${formatThousands(page)} of ${formatThousands(pageCount)}`),
    h("button", { disabled: page >= pageCount, click: () => showPage(page + 1) }, "Next"),
  ];
}

/**
 * Creates a `pre` element of numbered lines.
 * @param {Child[][]} lines
 * @param {number} firstNumber The number of the first line.
 * @param {number} [markedNumber] The number of a line to highlight.
 */
function createListing(lines, firstNumber, markedNumber) {
  const numbered = lines.map((parts, index) => {
    const line = { class: firstNumber + index === markedNumber ? "line marked" : "line", "data-number": firstNumber + index };
    return h("span", line, ...parts, "\n");
  });
  const element = setChildren(h("pre"), numbered);
  element.style.setProperty("--digits", `${`${firstNumber + lines.length}`.length}ch`);
  return element;
}

/** @param {string} source @param {number} [markedNumber] The number of a line to highlight. */
function createSourceListing(source, markedNumber) {
  return createListing(source.trimEnd().split(/\r?\n/).map((line) => [line]), 1, markedNumber);
}

/** Gives `element` the color of `verdict`. @param {string} verdict @param {HTMLElement} element */
function applyVerdictColor(verdict, element) {
  element.style.setProperty("--color", `var(--${verdict})`);
  return element;
}

/** @param {string} verdict */
const createVerdictDot = (verdict) => applyVerdictColor(verdict, h("span", { class: "dot" }));

/** @param {string} verdict */
const createVerdictBadge = (verdict) => h("span", { class: "badge" }, createVerdictDot(verdict), verdict.replace("_", " "));
