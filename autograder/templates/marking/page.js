// Move through the answers, and save what the marker decides. An "entry" is one answer to one task,
// from one student or from all who gave the same.

const source = START.share ? shared : served;
const journal = new Journal().read();
const desk = {
  queue: null, // the lab's tasks and entries
  view: {}, // which of them are being marked: {task}, {held}, {exercise} or {student}
  list: [], // the entries in that view
  place: 0,
  entry: null,
  draft: null,
  failure: "", // why the last change did not reach the gradebook
  sending: null,
  downloaded: true,
};
const works = new Map();
const banks = new Map();

const taskOf = (entry) => desk.queue.tasks.find((task) => task.name === entry.task);
const draftOf = (entry) => new Draft(taskOf(entry), entry, journal.get(entry.key));
const gradersMark = (part) => ({ score: part.auto, extra: 0, ticked: null });

function waits(entry) {
  if (journal.has(entry.key)) return !draftOf(entry).complete;
  return entry.parts.some((part) => part.points === null);
}

function inView(entry, view) {
  if (view.held) {
    const held = (part) => part.points === null && (part.reason || !taskOf(entry).isQuestion);
    return entry.parts.some(held);
  }
  if (view.student) return desk.queue.students[entry.submissions[0]] === view.student;
  return entry.task === (view.task ?? view.exercise);
}

/** The tabs: each question, and then all that is held for a person. */
function views() {
  const tasks = desk.queue.tasks.filter((task) => task.isQuestion || START.share);
  const found = tasks.map((task) => ({ view: { task: task.name }, title: task.label }));
  if (!START.share) found.push({ view: { held: true }, title: "Held" });
  const waiting = desk.queue.entries.filter(waits);
  for (const tab of found) {
    tab.left = waiting.filter((entry) => inView(entry, tab.view)).length;
    if (tab.view.held) tab.left += desk.queue.notices.length;
  }
  return found;
}

function nextView() {
  return views().find(({ left, view }) => left && !(view.held && desk.view.held && !desk.list.some(waits)));
}

/** Load a view, by default the first with work left, and go to `wanted` or to what waits. */
async function openView(view, wanted) {
  if (!commit()) return;
  desk.entry = desk.draft = null;
  $("desk").hidden = true;
  Object.assign($("rest"), { hidden: false, textContent: "Loading…" });
  const opening = (desk.opening = Symbol());
  await send();
  const queue = await source.queue(view ?? {}).catch((error) => {
    $("rest").replaceChildren(error.message, " ", button(() => openView(view, wanted), "Try again"));
  });
  if (!queue || opening !== desk.opening) return;
  Object.assign(desk, { queue, opening: null });
  desk.view = view ?? (views().find((tab) => tab.left) ?? views()[0]).view;
  desk.list = queue.entries.filter((entry) => inView(entry, desk.view));
  if (desk.view.student) {
    desk.list.sort((a, b) => queue.tasks.indexOf(taskOf(a)) - queue.tasks.indexOf(taskOf(b)));
  }
  if (!START.share) showChoices();
  const isWanted = (one) => one.task === wanted?.task && one.submissions.includes(wanted.submission);
  const browsing = desk.view.student || desk.view.exercise;
  const places = [desk.list.findIndex(isWanted), desk.list.findIndex(waits), browsing ? 0 : -1];
  show(places.find((place) => place >= 0) ?? desk.list.length);
}

function show(place) {
  const entry = desk.list[place] ?? null;
  Object.assign(desk, { place, entry, draft: entry && draftOf(entry) });
  $("desk").hidden = !entry;
  $("rest").hidden = Boolean(entry);
  const wanted = entry && { task: entry.task, submission: entry.submissions[0] };
  history.replaceState({ view: desk.view, wanted }, "");
  showTabs();
  showStatus();
  if (!entry) return showRest();
  showAnswer(taskOf(entry), entry);
  showDraft(desk.draft);
  $("reading").focus();
  workOf(entry).then(
    (work) => isShown(entry) && showWork(taskOf(entry), entry, work),
    (error) => isShown(entry) && $("answer").replaceChildren(error.message),
  );
  lookAhead().catch(() => {}); // saving reports a lost server, and checks the entry again
}

const workKey = (entry) => JSON.stringify([entry.task, entry.submissions[0], entry.bases]);
const isShown = (entry) => desk.entry && workKey(desk.entry) === workKey(entry);

function workOf(entry) {
  const name = workKey(entry);
  if (!works.has(name)) {
    if (works.size > 20) works.delete(works.keys().next().value);
    works.set(name, source.work(entry));
    works.get(name).catch(() => works.delete(name));
  }
  return works.get(name);
}

/** Have the next answer ready, passing over those that another marker has done meanwhile. */
async function lookAhead() {
  const entry = desk.entry;
  while (desk.entry === entry) {
    const next = desk.list[nextWaiting()];
    if (next) workOf(next);
    if (!next || !(await refresh(next))) break;
  }
  if (desk.entry === entry && (await refresh(entry))) {
    $("hint").textContent = "This answer or its mark has just been changed by someone else.";
  }
}

async function refresh(entry) {
  const fresh = await source.fresh(entry);
  const inHand = journal.has(entry.key) || (desk.entry === entry && desk.draft.changed);
  return Boolean(fresh) && !inHand && replace(entry, fresh);
}

/** Put newer entries in the place of one. A marker's own saved change leaves their draft alone. */
function replace(entry, fresh, own = false) {
  const place = desk.list.indexOf(entry);
  const known = desk.queue.entries.indexOf(entry);
  if (known < 0) return false;
  const basis = Object.values(fresh[0]?.bases ?? {})[0];
  if (basis && JSON.stringify(basis.rubric) !== JSON.stringify(Object.values(entry.bases)[0].rubric)) {
    const reload = () => (alertAs("rubric"), openView(desk.view, history.state.wanted));
    alertAs("rubric", "The rubric has changed.", button(reload, "Load the new one"));
    return false;
  }
  desk.queue.entries.splice(known, 1, ...fresh);
  if (place >= 0) desk.list.splice(place, 1, ...fresh);
  if (place >= 0 && place < desk.place) desk.place += fresh.length - 1;
  if (desk.entry === entry && own && fresh.length === 1) desk.entry = fresh[0];
  else if (desk.entry === entry || (!desk.entry && !desk.opening)) show(desk.place);
  showTabs();
  return true;
}

/** The place of the next entry that waits, going round to the start. Past the end if none does. */
function nextWaiting() {
  for (let step = 1; step < desk.list.length; step++) {
    const place = (desk.place + step) % desk.list.length;
    if (waits(desk.list[place])) return place;
  }
  return desk.list.length;
}

function go(place) {
  if (place >= 0 && place < desk.list.length && commit()) show(place);
}

/** Enter. It never gives a mark or confirms one by itself. */
function moveOn() {
  if (!desk.entry) {
    if (nextView()) openView(nextView().view);
    return;
  }
  const wrote = desk.draft.changed;
  if (!commit()) return;
  if (!desk.draft.complete) {
    const saved = wrote ? "That is saved, but a mark is still needed. " : "";
    $("hint").textContent = `${saved}Tick what it earns, or press 0 for nothing. → skips it.`;
    return;
  }
  const browsing = desk.view.student || desk.view.exercise;
  show(browsing ? desk.place + 1 : nextWaiting());
}

function edit(change) {
  change(desk.draft);
  showDraft(desk.draft);
  $("reading").focus();
}

/** Hand the draft over to be saved. False if it cannot be, and then the marker is told why. */
function commit() {
  if (!desk.draft?.changed) return true;
  try {
    record(desk.entry, desk.draft);
  } catch (error) {
    $("hint").textContent = error.message;
    return false;
  }
  desk.draft.changed = false;
  send();
  return true;
}

function record(entry, { marks, comment }) {
  const { key, task, submissions, seen, bases } = entry;
  const earlier = journal.get(key);
  const thread = earlier?.thread ?? crypto.getRandomValues(new Uint32Array(3)).join("-");
  const revision = Math.max(Date.now(), (earlier?.revision ?? 0) + 1);
  const marker = START.marker;
  journal.put({ key, task, submissions, seen, bases, thread, revision, marker, marks, comment });
  desk.downloaded = false;
  const bank = commentsOn(task);
  bank.push(...new Set(paragraphs(comment).filter((text) => !bank.includes(text))));
}

/** The comments used so far, commonest first. They then keep their places, and so their keys. */
function commentsOn(task) {
  if (!banks.has(task)) {
    const counts = new Map();
    for (const entry of desk.queue.entries.filter((entry) => entry.task === task)) {
      for (const text of paragraphs((journal.get(entry.key) ?? entry).comment)) {
        counts.set(text, (counts.get(text) ?? 0) + entry.submissions.length);
      }
    }
    banks.set(task, [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)));
  }
  return banks.get(task);
}

/** Send the journal to the gradebook, one change at a time. What fails is tried again. */
function send() {
  if (!START.share) desk.sending ??= sendAll().finally(() => (desk.sending = null));
  showStatus();
  return desk.sending;
}

async function sendAll() {
  let failure = "";
  for (const [, change] of journal) {
    try {
      for (let next = change; next; next = journal.get(change.key)) {
        received(next, await ask("save", next));
      }
    } catch (error) {
      failure = error.message;
      if (error.status !== 400) break; // with 400, the fault is in this change alone
    }
  }
  desk.failure = failure;
  showStatus();
  if (!failure) return alertAs("failure");
  const kept = journal.kept ? "This browser keeps them, and" : "Keep this page open: it";
  const words = `Not saved yet: ${counted(journal.size, "answer")}. ${failure} ${kept} tries again.`;
  const download = button(() => journal.download(), "Download them for autograder merge");
  if ($("alert-failure")?.dataset.words !== words) alertAs("failure", words, download);
  $("alert-failure").dataset.words = words;
  clearTimeout(desk.retry);
  desk.retry = setTimeout(send, 3000);
}

const NOT_SAVED = {
  conflict: "someone else had marked that answer meanwhile. Both marks are shown there.",
  outdated: "the student's answer had changed. Your mark is shown beside the new one.",
  gone: "that work is no longer in the course.",
};

function received(change, { outcomes, entries }) {
  if (!journal.forget(change)) return;
  const trouble = outcomes.findIndex((outcome) => outcome in NOT_SAVED);
  const entry = desk.queue?.entries.find((one) => one.key === change.key);
  if (entry) replace(entry, entries, trouble < 0);
  if (trouble < 0) return;
  const wanted = { task: change.task, submission: change.submissions[trouble] };
  const look = () => {
    const view = taskOf(wanted)?.isQuestion ? { task: wanted.task } : { exercise: wanted.task };
    alertAs("clash");
    openView(view, wanted);
  };
  const words = `A mark of yours was not saved: ${NOT_SAVED[outcomes[trouble]]}`;
  alertAs("clash", words, button(look, "Look at it"), button(() => alertAs("clash"), "Later"));
}

function heldByTheRubric() {
  const mendable = (part) => part.points !== null || part.onlyTheRubric;
  const same = desk.list.filter((entry) => entry.task === desk.entry.task && waits(entry));
  return same.filter((entry) => entry.parts.every(mendable));
}

function keepAll() {
  if (!commit()) return;
  const entries = heldByTheRubric();
  const rule = "Ticks stay on their lines, no new line is earned, and a typed mark keeps its share.";
  if (!confirm(`Carry ${counted(entries.length, "mark")} over? ${rule}`)) return;
  for (const entry of entries) {
    const draft = draftOf(entry);
    draft.take((part) => part.keep ?? undefined);
    record(entry, draft);
  }
  send();
  show(nextWaiting());
}

async function changeRubric(task, lines) {
  await send();
  const seen = task.parts[0].lines.map(({ points, text }) => [points, text]);
  await ask("rubric", { task: task.name, seen, lines });
  await openView(desk.view, history.state.wanted);
}

const ACTIONS = {
  a: () => edit((draft) => draft.tickAll(true)),
  0: () => edit((draft) => draft.tickAll(false)),
  k: () => edit((draft) => draft.take((part) => part.keep ?? undefined)),
  g: () =>
    edit((draft) =>
      draft.take((part) => (part.keep && part.auto !== null ? gradersMark(part) : undefined)),
    ),
  p: () => ["focus", "select"].forEach((step) => document.querySelector(".typed")[step]()),
  c: () => $("comment").focus(),
  escape: () => show(desk.place),
  arrowright: () => go(desk.place + 1),
};

function actionFor(event) {
  // By position, so that the number keys need no Shift on a French keyboard.
  const name = /^Digit\d$/.test(event.code) ? event.code.at(-1) : event.key.toLowerCase();
  const control = event.ctrlKey || event.metaKey;
  if (event.target.closest("dialog, nav :is(input, select)") || event.altKey) return null;
  if (event.target.matches("input, textarea")) {
    if (name === "enter" && (control || event.target.matches("input"))) return moveOn;
    return name === "escape" ? () => $("reading").focus() : null;
  }
  if (name === "enter") return event.target.matches("button, summary") ? null : moveOn;
  if (control) return null;
  if (name === "arrowleft") return () => go(desk.place - 1);
  if (!desk.entry) return null;
  const line = /^[1-9]$/.test(name) && desk.draft.lines[name - 1];
  if (line) return () => edit((draft) => draft.toggle(...line));
  const comment = name.length === 1 && commentsOn(desk.entry.task)[COMMENT_KEYS.indexOf(name.toUpperCase())];
  return comment ? () => edit((draft) => draft.toggleComment(comment)) : ACTIONS[name];
}

addEventListener("keydown", (event) => {
  const action = desk.queue && !desk.opening && !event.isComposing && event.key && actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});
// A click leaves the keyboard where it was, so that Enter does not press that button again.
addEventListener("mousedown", (event) => {
  if (event.target.closest("button, summary")) event.preventDefault();
});
addEventListener("beforeunload", (event) => {
  const unsafe = journal.size && (START.share ? !journal.kept && !desk.downloaded : true);
  if (unsafe || desk.draft?.changed) event.preventDefault();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());

$("comment").oninput = ({ target }) => {
  Object.assign(desk.draft, { comment: target.value, changed: true });
  showBank(desk.draft, target.value.endsWith("\n") ? "" : paragraphs(target.value).at(-1));
  showStatus();
};
$("context").onclick = ({ target }) => {
  if (target.matches("img")) target.closest(".cells > div")?.classList.toggle("wide");
};
$("next").onclick = moveOn;
$("back").onclick = () => go(desk.place - 1);
$("forward").onclick = ACTIONS.arrowright;
$("all").onclick = ACTIONS.a;
$("none").onclick = ACTIONS[0];
$("clear").onclick = () => edit((draft) => draft.take((part) => (part.auto === null ? null : {})));

if (START.share) {
  const redraw = () => (desk.draft?.changed ? showTabs() : show(desk.place));
  addEventListener("storage", () => journal.read() && redraw()); // the same file in another tab
  $("download").onclick = () => {
    if (!commit()) return;
    journal.download();
    desk.downloaded = true;
  };
  $("load").onclick = () => $("file").click();
  $("file").onchange = async ({ target }) => {
    try {
      journal.load(await target.files[0].text());
      alertAs("load");
      banks.clear();
      openView();
    } catch (error) {
      alertAs("load", `That file was not loaded: ${error.message}.`);
    }
    target.value = "";
  };
} else {
  $("edit").onclick = () => commit() && showEditor(taskOf(desk.entry));
  $("exercise").onchange = ({ target }) => target.value && openView({ exercise: target.value });
  $("student").onchange = ({ target }) => {
    const words = target.value.trim().toLowerCase();
    const students = Object.keys(desk.queue.names);
    const exact = students.filter((student) => student.toLowerCase() === words);
    const fitting = exact.length ? exact : students.filter((id) => nameOf(id).toLowerCase().includes(words));
    if (!words || fitting.length === 1) alertAs("student");
    else alertAs("student", `${counted(fitting.length, "student")} fit “${target.value}”. Choose one from the list.`);
    if (words && fitting.length === 1) openView({ student: fitting[0] });
  };
  $("lab").onchange = ({ target }) => {
    const query = new URLSearchParams(location.search);
    query.set("lab", target.value);
    if (commit()) send().then(() => (location.search = query));
  };
}

openView(history.state?.view, history.state?.wanted);
