// Requests to Python as promises. An unanswered request is sent again, in case it or its reply was lost.
// A new request abandons those before it, here and in Python.
import { unpack } from "./wire.js";

const REMIND_AFTER_MS = 1500;
const REMINDERS = 40;

export class Link {
  constructor(model, onProgress) {
    Object.assign(this, { model, onProgress });
    this.client = Math.random().toString(36).slice(2);
    this.count = 0;
    this.waiting = new Map();
    model.on("msg:custom", (bytes) => {
      const reply = unpack(bytes);
      this.waiting.get(reply.id)?.(reply);
    });
  }

  ask(request) {
    for (const hear of [...this.waiting.values()]) hear({ abandoned: true });
    const id = `${this.client}-${this.count++}`;
    return new Promise((resolve) => {
      let sent = 0;
      const finish = (reply) => {
        clearInterval(timer);
        this.waiting.delete(id);
        resolve(reply);
      };
      const send = () => {
        if (sent++ > REMINDERS) finish({ error: "Python is not answering. Check that it is running, then reload." });
        else this.model.send_msg(JSON.stringify({ ...request, id, client: this.client }));
      };
      const timer = setInterval(send, REMIND_AFTER_MS);
      this.waiting.set(id, (reply) => {
        if (!reply.progress) return finish(reply);
        sent = 1;
        this.onProgress(reply.progress);
      });
      send();
    });
  }
}
