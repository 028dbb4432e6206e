// The entry point: joins the layout, the figures and the director.
import { Controls } from "./controls.js";
import { Director } from "./director.js";
import { element, setText } from "./dom.js";
import { buildLayout } from "./layout.js";
import { drawLegend } from "./legend.js";
import { Link } from "./link.js";
import { Painter } from "./painter.js";

const PLAY_STEP_MS = 220;
const SAY_BUSY_AFTER_MS = 300;
const URL_AFTER_MS = 100; // browsers refuse very frequent changes

export function render({ model }) {
  // In a notebook Panel holds each message for 50 ms to merge it with the next. The director already does the merging.
  for (const root of model.document.roots()) {
    if (root.type.endsWith("CommManager")) root.setv({ debounce: 0 }, { sync: false });
  }
  return new Page(model).view.root;
}

class Page {
  constructor(model) {
    this.standalone = model.standalone;
    this.painter = new Painter(model.figures);
    this.director = new Director(new Link(model, (note) => this.say(note)), this);
    const canvases = model.get_child("figures");
    this.view = buildLayout(Object.fromEntries(model.figures.map((figure, i) => [figure.name, canvases[i]])), {
      move: (...step) => this.byHand(() => this.director.move(...step)),
      release: (key, value) => this.byHand(() => this.director.release(key, value)),
      play: (key) => this.play(key),
      act: (action) => this.byHand(() => this.director.change({}, action)),
      compare: () => this.toggle("compare"),
      switchTheme: () => this.director.change({ theme: this.theme === "dark" ? "light" : "dark" }),
    });
    this.controls = new Controls(this.view.sections, (changes) => this.director.change(changes));
    this.view.root.classList.toggle("standalone", this.standalone);
    this.setTheme("auto");
    model.on("remove", () => (this.playing = null));
    this.director.advance();
  }

  scene({ controls, backdrop, values, query }, settled) {
    if (controls) {
      this.controls.rebuild(controls);
      for (const control of controls) this.view.sliders[control.key]?.describe(control);
      this.draw(backdrop);
      this.view.root.classList.remove("opening");
    }
    for (const [key, slider] of Object.entries(this.view.sliders)) slider.show(this.director.position[key]);
    this.controls.show({ ...values, ...this.director.pending?.changes });
    this.setTheme(values.theme);
    this.view.root.classList.toggle("comparing", values.compare);
    this.view.compareButton.setAttribute("aria-pressed", values.compare);
    this.view.pinButton.setAttribute("aria-pressed", Boolean(values.pin));
    clearTimeout(this.urlTimer);
    if (settled && this.standalone) {
      const address = `?${new URLSearchParams(query)}`.replaceAll("%2C", ",");
      this.urlTimer = setTimeout(() => history.replaceState(history.state, "", address), URL_AFTER_MS);
    }
  }

  draw(drawing) {
    this.painter.draw(drawing);
    this.busyWith = null; // something has arrived, so the wait starts again
    for (const [name, text] of Object.entries(drawing.texts)) setText(this.view.texts.get(name), text);
    for (const [name, keys] of Object.entries(drawing.legends)) {
      if (name in this.view.legends) drawLegend(this.view.legends[name], keys, (...which) => this.toggle(...which));
    }
  }

  dim(drawing, stale) {
    this.painter.dim(Object.keys(drawing.layers), stale);
  }

  toggle(key, member) {
    const now = { ...this.director.scene.values, ...this.director.pending?.changes }[key];
    if (member === undefined) this.director.change({ [key]: !now });
    else this.director.change({ [key]: now.includes(member) ? now.filter((it) => it !== member) : [...now, member] });
  }

  report(messages) {
    const dismiss = element("button", { click: () => this.report([]) }, "Dismiss");
    const lines = element("div", {}, ...messages.map((message) => element("p", {}, message)));
    this.view.notices.replaceChildren(...(messages.length ? [lines, dismiss] : []));
  }

  progress() {
    const { complete, settled } = this.director;
    const state = complete ? "ready" : settled ? "curves" : "fitting";
    if (state === this.busyWith) return;
    this.busyWith = this.view.root.dataset.state = state;
    this.say("");
    if (!complete) this.busyTimer = setTimeout(() => this.say(settled ? "Tracing curves" : "Fitting"), SAY_BUSY_AFTER_MS);
  }

  say(note) {
    clearTimeout(this.busyTimer);
    setText(this.view.status, note && `${note}…`);
  }

  setTheme(choice) {
    const jupyter = document.body.dataset.jpThemeLight;
    const dark = jupyter ? jupyter === "false" : matchMedia("(prefers-color-scheme: dark)").matches;
    const theme = choice === "auto" ? (dark ? "dark" : "light") : choice;
    if (theme === this.theme) return;
    this.theme = this.view.root.dataset.theme = theme;
    setText(this.view.themeButton, theme === "dark" ? "Light" : "Dark");
    this.painter.setTheme(theme);
  }

  /** Whatever the user does with a slider or a button takes over from play. */
  byHand(act) {
    if (this.playing) {
      const slider = this.stop();
      this.director.release(slider.key, slider.value);
    }
    act();
  }

  stop() {
    const { slider } = this.playing;
    slider.setPlaying(false);
    this.playing = null;
    return slider;
  }

  async play(key) {
    const slider = this.view.sliders[key];
    const pausing = this.playing?.slider === slider;
    this.byHand(() => {});
    if (pausing) return;
    const run = (this.playing = { slider });
    slider.setPlaying(true);
    for (const value of slider.tour()) {
      if (slider.input.disabled || !slider.stops.includes(value)) break;
      slider.show(value);
      this.director.move(key, value);
      do await new Promise((resolve) => setTimeout(resolve, PLAY_STEP_MS));
      while (this.playing === run && !this.director.settled);
      if (this.playing !== run) return;
    }
    this.byHand(() => {});
  }
}
