// Renders the view of the current route, or the token form.

/** Counts renders, so that a slow one is discarded once a newer one has started. */
let renderCount = 0;
/** The id of the displayed session, if any. */
let displayedSession = getRoute().session;

/** @param {string} errorMessage */
function renderTokenForm(errorMessage) {
  /** @param {Record<string, string>} values */
  const saveToken = ({ token }) => {
    if (!/^[!-~]+$/.test(token.trim())) throw new Error("A token is visible ASCII with no spaces.");
    sessionStorage.setItem(TOKEN_STORAGE_KEY, token.trim());
    return updateView();
  };
  const token = createField("Token", h("input", { name: "token", type: "password", required: true }), "Kept until this tab is closed.");
  token.classList.add("wide");
  return createForm(
    { class: "card", id: "token" },
    saveToken,
    h("h2", {}, "This server needs a token"),
    errorMessage && h("p", { class: "bad" }, errorMessage),
    h("div", { class: "fields" }, token),
    h("button", { class: "primary" }, "Continue"),
  );
}

/** @returns {Promise<Child[]>} */
async function renderCurrentView() {
  try {
    return await (getRoute().session ? renderSessionView(getRoute()) : renderHomeView(getRoute()));
  } catch (error) {
    if (!(error instanceof UnauthorizedError)) {
      return [h("p", { class: "note", role: "alert" }, getErrorMessage(error), " ", h("a", { href: "#" }, "All sessions"))];
    }
    const hadToken = sessionStorage.getItem(TOKEN_STORAGE_KEY) !== null;
    sessionStorage.removeItem(TOKEN_STORAGE_KEY);
    return [renderTokenForm(hadToken ? error.message : "")];
  }
}

async function updateView() {
  const renderNumber = ++renderCount;
  const view = await renderCurrentView();
  if (renderNumber !== renderCount) return;
  setChildren(getElement("view", HTMLElement), view);
  if (displayedSession !== getRoute().session) scrollTo(0, 0);
  displayedSession = getRoute().session;
  getElement("forget", HTMLElement).hidden = sessionStorage.getItem(TOKEN_STORAGE_KEY) === null;
}

addEventListener("hashchange", updateView);
addEventListener("keydown", (event) => {
  if (event.altKey || event.metaKey || (event.target instanceof Element && event.target.closest("form, pre"))) return;
  const current = document.querySelector(".steps [aria-current]");
  const next = { ArrowLeft: current?.previousElementSibling, ArrowRight: current?.nextElementSibling }[event.key];
  if (next instanceof HTMLElement) next.click();
});
getElement("forget", HTMLElement).addEventListener("click", () => {
  sessionStorage.removeItem(TOKEN_STORAGE_KEY);
  updateView();
});
updateView();
