// The page's skeleton. Anything with data-text is filled from a drawing's texts.
import { element } from "./dom.js";
import { Slider } from "./slider.js";

const text = (name, tag = "span", attributes = {}) => element(tag, { "data-text": name, ...attributes });

export function buildLayout(plots, on) {
  const action = (label, name, title) => element("button", { title, click: () => on.act(name) }, label);
  const sliders = {
    strength: new Slider(
      { key: "strength", name: "λ", lead: "Pull toward the base:", ends: ["follow the new rows", "keep the base"], downward: true },
      on,
      action("Choose λ for me", "choose", "Five-fold cross-validation on the adaptation rows; test rows play no part"),
    ),
    m: new Slider({ key: "m", name: "m", lead: "Labelled target rows:", ends: ["none", "the whole pool"] }, on),
  };
  const sections = Object.fromEntries(["data", "model", "view", "more"].map((name) => [name, element("div")]));
  const legends = Object.fromEntries(["data", "weights", "strength", "compare"].map((name) => [name, element("div")]));
  for (const legend of Object.values(legends)) legend.className = "legend";
  const status = element("span", { class: "status", role: "status" });
  const notices = element("div", { class: "notices", role: "alert" });
  const themeButton = element("button", { click: on.switchTheme });
  const compareButton = element("button", { title: "Every method side by side", click: on.compare }, "Compare methods");
  const pinButton = action("Pin boundary", "pin", "Keep the present boundary in view while settings change");

  const plot = (name, title, legend, inWords) =>
    element(
      "figure",
      { "data-plot": name },
      element("h2", { "data-text": `${name}-title` }, title),
      legend,
      element("div", { class: "canvas", role: "img", "aria-label": title }, plots[name]),
      text(`${name}-caption`, "figcaption"),
      inWords,
    );
  const fold = (title, body) => element("details", { class: "fold" }, element("summary", {}, title), body);

  const root = element(
    "div",
    { class: "explorer opening" },
    element(
      "header",
      {},
      element("h1", {}, "Adaptation Explorer"),
      element("p", {}, "Pull a new classifier toward an old one, and see how far to trust it."),
      status,
      compareButton,
      pinButton,
      action("New sample", "resample", "Draw other adaptation and test rows"),
      action("Reset", "reset", "Go back to the opening settings"),
      themeButton,
    ),
    element(
      "aside",
      { "aria-label": "Settings" },
      sections.data,
      element("hr"),
      sections.model,
      element("hr"),
      fold("Axes and shading", sections.view),
      fold("More settings", sections.more),
    ),
    element(
      "main",
      {},
      notices,
      element("div", { class: "sliders" }, sliders.strength.node, sliders.m.node),
      element(
        "div",
        { class: "plots" },
        plot("data", "Data space", legends.data),
        plot("weights", "Weight space", legends.weights),
        element(
          "div",
          { class: "curves" },
          plot("strength", "Error against λ", legends.strength),
          plot("m", "Error against m"),
        ),
        plot("compare", "Methods compared", legends.compare, text("compare-errors", "p", { class: "unseen" })),
      ),
      readouts(),
    ),
  );
  const texts = new Map([...root.querySelectorAll("[data-text]")].map((node) => [node.dataset.text, node]));
  return { root, sliders, sections, legends, texts, status, notices, themeButton, compareButton, pinButton };
}

function readouts() {
  const card = (title, name) =>
    element(
      "section",
      {},
      element("h2", {}, title),
      element(
        "div",
        { "data-readout": name },
        element("div", { class: "beside" }, text(name, "strong"), " ", text(`${name}-terms`)),
        text(`${name}-note`, "p"),
      ),
    );
  return element(
    "div",
    { class: "readouts" },
    card("Objective", "objective"),
    card("Test error", "test-error"),
    card("PAC-Bayes bound (Maurer)", "bound"),
  );
}
