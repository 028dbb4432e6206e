// Draws more samples by raising the setting `runs` a step at a time, so stopping keeps the picture and a link repeats it.

const STEP_MS = 250;
const FEWEST_STEPS = 20;

export class Resampler {
  constructor(progress, stopButton, ask) {
    Object.assign(this, { progress, stopButton, ask });
    this.stop();
  }

  start(goal, done) {
    Object.assign(this, { goal, total: goal, stride: 1, askedAt: 0 });
    this.stopButton.disabled = false;
    this.heard(done >= goal ? 0 : done);
  }

  stop() {
    this.goal = 0;
    this.stopButton.disabled = true;
  }

  /** `done` samples are on show. */
  heard(done) {
    this.progress.value = done / (this.total ?? Infinity);
    if (!this.goal) return;
    if (done >= this.goal) return this.stop();
    const quick = performance.now() - this.askedAt < STEP_MS;
    this.stride = quick ? Math.min(2 * this.stride, this.goal / FEWEST_STEPS) : Math.ceil(this.stride / 2);
    this.askedAt = performance.now();
    this.ask(Math.min(done + this.stride, this.goal));
  }
}
