// The API client, hash routing, and form controls.

/** The token's key in `sessionStorage`, which lasts as long as the tab. It is sent only in a header. */
const TOKEN_STORAGE_KEY = "gradebox-token";

class UnauthorizedError extends Error {}

/**
 * A JSON reviver that keeps a seed as its source text, since it may exceed a number's precision.
 * @param {string} name @param {unknown} value @param {{source?: string}} [context]
 */
const reviveSeed = (name, value, context) => (name === "seed" && context?.source ? context.source : value);

/** @param {string} method @param {string} path @param {object} [body] @returns {Promise<any>} */
async function requestJson(method, path, body) {
  const token = sessionStorage.getItem(TOKEN_STORAGE_KEY);
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), cache: "no-store" });
  if (response.status === 401) throw new UnauthorizedError("The server does not accept this token.");
  const text = await response.text();
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const result = isJson ? JSON.parse(text, reviveSeed) : {};
  if (!response.ok) throw new Error(result.detail ?? `The server responded with status ${response.status}.`);
  return result;
}

/** @returns {Promise<Scenario[]>} */
const loadScenarios = async () => (await requestJson("GET", "scenarios")).scenarios;

/** Returns the current route. It is stored in the URL fragment, so links and the back button work. */
const getRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Record<string, string | number | undefined>} values */
function formatQuery(values) {
  const specified = Object.entries(values).filter(([, value]) => value !== undefined && value !== "");
  return `${new URLSearchParams(specified.map(([name, value]) => [name, `${value}`]))}`;
}

/** Navigates to `route`, and reloads it if it is the current one. @param {Parameters<typeof formatQuery>[0]} route */
function navigate(route) {
  if (location.hash.slice(1) === formatQuery(route)) dispatchEvent(new Event("hashchange"));
  else location.hash = formatQuery(route);
}

/** @param {unknown} error */
const getErrorMessage = (error) => (error instanceof Error ? error.message : `${error}`);

/**
 * Creates a form that displays the error of `submit`, and is disabled while `submit` runs.
 * @param {Attributes} attributes
 * @param {(values: Record<string, string>) => Promise<void> | void} submit
 * @param {Child[]} children
 */
function createForm(attributes, submit, ...children) {
  const failure = h("p", { class: "failure bad", role: "alert" });
  const element = h("form", attributes, ...children, failure);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    const values = [...new FormData(element)].map(([name, value]) => [name, `${value}`]);
    const buttons = element.querySelectorAll("button");
    for (const button of buttons) button.disabled = true;
    setChildren(failure, []);
    try {
      await submit(Object.fromEntries(values));
    } catch (error) {
      setChildren(failure, [getErrorMessage(error)]);
    }
    for (const button of buttons) button.disabled = false;
  });
  return element;
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
function createField(label, control, hint) {
  const isWide = control instanceof HTMLTextAreaElement;
  control.ariaLabel = label;
  return h("label", { class: isWide ? "field wide" : "field" }, h("span", {}, label), control, hint && h("small", {}, hint));
}

/** @param {Attributes} attributes @param {[value: string, label: string][]} options @param {string} [selectedValue] */
function createSelect(attributes, options, selectedValue) {
  const choices = options.map(([value, label]) => h("option", { value, selected: value === selectedValue }, label));
  return setChildren(h("select", attributes), choices);
}

/** @param {number} number */
const formatNumber = (number) => `${Number(Math.abs(number) < 1 ? number.toPrecision(4) : number.toFixed(4))}`;
