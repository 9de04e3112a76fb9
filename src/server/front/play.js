// The form for one action, built from the scenario's JSON Schema.

/** The number of rows of each multi-line text field, by name. */
const TEXTAREA_ROW_COUNTS = new Map([["code", 12], ["content", 12], ["old_text", 4], ["new_text", 4], ["stdin", 3], ["rationale", 2]]);

/** @typedef {{control: HTMLElement, hint?: string, read: (input: string) => Json}} Editor */

/** @param {string} name @param {Schema} schema @param {Json | undefined} value @returns {Editor} */
function createEditor(name, schema, value) {
  const type = [schema.type].flat().find((item) => item !== "null");
  const text = value === undefined || value === null ? "" : `${value}`;
  if (schema.enum) {
    const choices = schema.enum;
    const control = createSelect({ name }, choices.map((item, index) => [`${index}`, `${item}`]), `${choices.indexOf(value ?? null)}`);
    return { control, read: (input) => choices[Number(input)] };
  }
  if (type === "boolean") {
    return { control: h("input", { name, type: "checkbox", checked: value === true }), read: Boolean };
  }
  if (type === "integer" || type === "number") {
    const step = type === "integer" ? 1 : "any";
    return { control: h("input", { name, type: "number", step, value: text }), read: Number };
  }
  if (type === "string") {
    const rows = TEXTAREA_ROW_COUNTS.get(name);
    const control = rows ? h("textarea", { name, rows, spellcheck: "false" }) : h("input", { name });
    control.value = text;
    return { control, read: String };
  }
  if (type === "array" && schema.items?.type === "string") {
    const control = h("textarea", { name, rows: 2, placeholder: "one on each line" });
    control.value = Array.isArray(value) ? value.join("\n") : "";
    return { control, read: (input) => input.split("\n").map((line) => line.trim()).filter(Boolean) };
  }
  const control = h("textarea", { name, rows: 4, spellcheck: "false" });
  control.value = value === undefined ? "" : JSON.stringify(value, null, 2);
  return { control, hint: "JSON", read: (input) => JSON.parse(input) };
}

/**
 * Creates a form prefilled with `previousAction`. Without a schema it takes the whole action as JSON.
 * @param {Schema} schema
 * @param {Record<string, Json>} previousAction
 * @param {(action: Json) => Promise<void>} submitAction
 */
function renderActionForm(schema, previousAction, submitAction) {
  const properties = Object.entries(schema.properties ?? {});
  const jsonEditor = properties.length === 0 ? createEditor("action", {}, previousAction) : null;
  const editors = properties.map(([name, property]) => {
    const { hint, ...rest } = createEditor(name, property, previousAction[name] ?? property.default);
    return { name, hint: [property.description, hint].filter(Boolean).join(", as "), ...rest };
  });
  /** @param {Record<string, string>} values */
  const read = (values) => {
    const specified = editors.filter(({ name }) => values[name] || schema.required?.includes(name));
    return jsonEditor?.read(values.action) ?? Object.fromEntries(specified.map((item) => [item.name, item.read(values[item.name] ?? "")]));
  };
  const fields = editors.map(({ name, control, hint }) => createField(name.replaceAll("_", " "), control, hint));
  return createForm(
    { class: "card", id: "play" },
    (values) => submitAction(read(values)),
    h("h2", {}, "Your next action"),
    h("div", { class: "fields" }, jsonEditor && createField("action", jsonEditor.control, jsonEditor.hint), ...fields),
    h("button", { class: "primary" }, "Send"),
  );
}
