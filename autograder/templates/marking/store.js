// Where answers come from and where marks go: the course through its server, or an assistant's file.

/** The changes that have not reached the gradebook. The browser keeps them when the page closes. */
class Journal extends Map {
  prefix = `labkit/${START.course}/${START.lab}/${START.marker}/`;
  kept = true;

  read() {
    this.withStorage((storage) => {
      for (const name of Object.keys(storage).filter((name) => name.startsWith(this.prefix))) {
        const change = JSON.parse(storage.getItem(name));
        // Two tabs marked one answer. Both changes are sent, and the server finds any conflict.
        if (!START.share && this.has(change.key)) change.key = change.thread;
        this.set(change.key, change);
      }
    });
    return this;
  }

  /** The tabs of an assistant's file share their changes. Those of the served page do not. */
  nameOf(change) {
    return this.prefix + (START.share ? change.key : change.thread);
  }

  put(change) {
    this.set(change.key, change);
    this.withStorage((storage) => storage.setItem(this.nameOf(change), JSON.stringify(change)));
  }

  /** Forget a change, unless the marker has made another to the same answer since. */
  forget(change) {
    if (this.get(change.key) !== change) return false;
    this.withStorage((storage) => storage.removeItem(this.nameOf(change)));
    return this.delete(change.key);
  }

  withStorage(use) {
    try {
      use(localStorage);
    } catch {
      this.kept = false;
    }
  }

  /** Save the file that `autograder merge` reads. */
  download() {
    const { course, lab, marker } = START;
    const text = JSON.stringify({ labkitMarks: 1, course, lab, marker, changes: [...this.values()] });
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    const download = `${lab}-${marker || "unsaved"}-marks.json`;
    Object.assign(document.createElement("a"), { href, download }).click();
  }

  /** Take in such a file, as when moving to another computer. Returns how many marks were new. */
  load(text) {
    const file = JSON.parse(text);
    if (file.course !== START.course || file.lab !== START.lab || file.marker !== START.marker) {
      throw new Error("it holds the marks of another marker or another lab");
    }
    const newer = file.changes.filter((one) => one.revision > (this.get(one.key)?.revision ?? 0));
    newer.forEach((change) => this.put(change));
    return newer.length;
  }
}

async function ask(request, fields) {
  const query = new URLSearchParams(location.search);
  query.set("lab", START.lab);
  const options = { method: "POST", body: JSON.stringify(fields), signal: AbortSignal.timeout(3e5) };
  const reply = await fetch(`/${request}?${query}`, options).catch(() => {
    throw new Error("The server does not answer. If it has stopped, run autograder mark again.");
  });
  if (!reply.ok) throw Object.assign(new Error(await reply.text()), { status: reply.status });
  return reply.json();
}

const served = {
  queue: ({ exercise, student }) => ask("queue", { exercise, student }),
  work: (entry) => ask("work", { task: entry.task, submission: entry.submissions[0] }),

  /** The entry as it is now, perhaps split up. Null if nothing has changed. */
  async fresh({ task, submissions, seen, bases }) {
    const [first] = (await ask("entries", { task, submissions: submissions.slice(0, 1) })).entries;
    if (first?.seen === seen && JSON.stringify(first.bases) === JSON.stringify(bases)) return null;
    return (await ask("entries", { task, submissions })).entries;
  },
};

const shared = {
  queue: async () => ({ notices: [], ...START.share.queue }),
  fresh: async () => null,

  async work(entry) {
    const sections = Object.entries(START.share.work[entry.key]);
    return Object.fromEntries(
      sections.map(([name, cells]) => [name, cells.map((cell) => START.share.cells[cell])]),
    );
  },
};
