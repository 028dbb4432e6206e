// Runs in the page. Times from a slider's input event to the end of the browser frame that paints all four plots.
(root) => {
  const figures = Bokeh.index.roots.map((view) => view.model).filter((model) => model.type === "Figure");
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const unpainted = new Set();
  let check = () => {};
  for (const figure of figures) {
    for (const renderer of figure.renderers) {
      renderer.data_source.properties.data.change.connect(() => unpainted.add(figure));
    }
    Bokeh.index.find_one(figure).repainted.connect(() => {
      unpainted.delete(figure);
      check();
    });
  }
  new MutationObserver(() => check()).observe(root, { attributeFilter: ["data-state"] });

  const painted = (states) =>
    new Promise((resolve) => {
      check = () => {
        if (unpainted.size || !states.includes(root.dataset.state)) return;
        check = () => {};
        setTimeout(() => resolve(performance.now())); // a new task starts only once this frame is on screen
      };
    });

  window.bench = {
    async step(key, stop) {
      await sleep(Math.random() * 17); // a hand is not in step with the display
      const input = root.querySelector(`.slider[data-key="${key}"] input`);
      const done = painted(["curves", "ready"]);
      const start = performance.now();
      input.value = stop;
      input.dispatchEvent(new Event("input", { bubbles: true }));
      return (await done) - start;
    },

    /** Short runs of new positions alternate with the same ones again, so both meet the same conditions. */
    async compare(key, stops) {
      const [fresh, cached] = [[], []];
      for (let i = 0; i < stops.length; i += 10) {
        const run = stops.slice(i, i + 10);
        for (const stop of run) fresh.push(await this.step(key, stop));
        for (const stop of run.reverse().slice(1)) cached.push(await this.step(key, stop));
      }
      return { fresh, cached };
    },

    awaitRelease() {
      this.settling = new Promise((resolve) => {
        const released = async (event) => resolve((await painted(["curves", "ready"])) - event.timeStamp);
        root.addEventListener("pointerup", released, { once: true });
      });
    },
  };
}
