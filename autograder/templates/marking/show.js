// Draw the page. `html` is only ever given markup from autograder.markup, in which students' text
// is already escaped. Every other string goes in as a text node.

const $ = (id) => document.getElementById(id);
const COMMENT_KEYS = "QWERTY";

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

const html = (innerHTML, className = "") => make("div", { innerHTML, className });
const key = (name) => name && make("kbd", {}, name);
const button = (onclick, ...children) => make("button", { onclick }, ...children);
const notice = (tone, ...children) => make("div", { className: `notice ${tone}` }, ...children);
const row = (...children) => make("div", { className: "row" }, ...children);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function toggle(pressed, onclick, ...children) {
  const node = make("button", { className: "line", onclick }, ...children);
  node.setAttribute("aria-pressed", pressed);
  return node;
}

/** Show a message above the desk, in place of the last one with this name. */
function alertAs(name, ...children) {
  $(`alert-${name}`)?.remove();
  if (!children.length) return;
  $("alerts").append(Object.assign(notice("red", row(...children)), { id: `alert-${name}` }));
}

function inWords(mark, about) {
  if (!mark) return "no mark";
  const lines = mark.ticked?.length ? ` (line ${mark.ticked.map((n) => n + 1).join(", ")})` : "";
  const extra = mark.extra ? `, and ${mark.extra} extra` : "";
  return `${mark.score} of ${round(about.worth)}${lines}${extra}`;
}

function showTabs() {
  const tabs = views().map(({ view, title, left }) => {
    const className = `mark ${left ? "amber" : "green"}`;
    const tab = button(() => openView(view), title, " ", make("span", { className }, left || "✓"));
    tab.setAttribute("aria-current", JSON.stringify(view) === JSON.stringify(desk.view));
    return tab;
  });
  $("tabs").replaceChildren(...tabs);
}

function showChoices() {
  const { labs, tasks, names } = desk.queue;
  const exercises = tasks.filter((task) => !task.isQuestion);
  $("lab").replaceChildren(...labs.map((lab) => new Option(lab, lab, false, lab === START.lab)));
  $("exercise").replaceChildren(
    new Option("Exercises…", ""),
    ...exercises.map((task) => new Option(`${task.label}: ${task.title}`, task.name)),
  );
  $("exercise").value = desk.view.exercise ?? "";
  $("student").value = desk.view.student ?? "";
  $("students").replaceChildren(...Object.entries(names).map(([id, name]) => new Option(name, id)));
}

function showStatus() {
  const unsent = journal.size;
  let status = unsent ? `Saving ${unsent}…` : "All saved";
  if (START.share) status = `${counted(unsent, "answer")} kept in this browser`;
  if (desk.failure) status = `${unsent} not saved`;
  $("status").textContent = desk.draft?.changed ? "Enter saves this answer" : status;
  if (START.share && !journal.kept) {
    alertAs("storage", "This browser will not keep your marks. Download them before you close it.");
  }
}

/** In place of an answer, when a view has none left to mark. */
function showRest() {
  const next = nextView();
  const notices = desk.view.held || !next ? desk.queue.notices : [];
  const any = desk.queue.entries.length > 0;
  const done = next ? "Nothing more to mark here" : "Everything is marked";
  const shown = make(
    "div",
    {},
    make("h2", {}, any ? done : "There is nothing to mark"),
    !any && make("p", {}, "Answers appear here once autograder grade has graded them."),
    START.share && !next && make("p", {}, "Download your marks, and send that file back."),
    notices.length > 0 && make("p", {}, "These have no final score, and a mark will not settle it:"),
    ...notices.map(({ reason, students }) =>
      notice("amber", html(reason), make("p", { className: "quiet" }, students.map(nameOf).join(", "))),
    ),
    row(
      desk.list.length > 0 && button(() => go(desk.list.length - 1), key("←"), " Look back"),
      next && Object.assign(button(moveOn, key("Enter"), ` ${next.title}`), { className: "main" }),
    ),
  );
  $("rest").replaceChildren(shown);
}

function nameOf(student) {
  return desk.queue.names[student] ? `${desk.queue.names[student]} (${student})` : student;
}

function showAnswer(task, entry) {
  if ($("title").dataset.task !== task.name) $("asked").open = task.isQuestion;
  $("title").dataset.task = task.name;
  $("label").textContent = task.label;
  $("title").textContent = task.title;
  $("statement").innerHTML = task.statement;
  $("comment").hidden = $("comment").labels[0].hidden = !task.takesComment;
  $("model").hidden = !task.modelAnswer;
  $("model").lastElementChild.innerHTML = task.modelAnswer;
  const count = entry.submissions.length;
  $("whose").textContent = count > 1 ? `The same answer from ${count} students` : "The answer";
  Object.assign($("who"), { hidden: Boolean(START.share), open: Boolean(desk.view.student) });
  if (!START.share) {
    const names = entry.submissions.map((submission) => nameOf(desk.queue.students[submission]));
    $("who").lastElementChild.textContent = names.join(", ");
    $("edit").hidden = !task.parts[0].rubric;
  }
  $("reasons").replaceChildren(...reasons(task, entry));
  $("verdicts").replaceChildren(...verdicts(task, entry));
  $("answer").replaceChildren("Loading…");
  $("context").replaceChildren();
  $("reading").scrollTop = 0;
  const left = desk.list.filter(waits).length;
  $("place").textContent = `${desk.place + 1} of ${desk.list.length} · ${left} left to mark`;
  $("progress").style.width = `${100 * (1 - left / desk.list.length)}%`;
  $("back").disabled = desk.place === 0;
}

/** Why this answer waits for a person, and what others have said of it. */
function* reasons(task, entry) {
  const about = (name) => task.parts.find((part) => part.name === name);
  const list = (parts, choose) => parts.map((part) => inWords(choose(part), about(part.name))).join("; ");
  const held = entry.parts.filter((part) => part.reason && part.points === null);
  const kept = held.filter((part) => part.keep);
  const graded = kept.filter((part) => part.auto !== null);
  const alike = kept.some((part) => part.onlyTheRubric) ? heldByTheRubric().length : 0;
  if (held.length) {
    const by = kept.find((part) => part.marker)?.marker;
    yield notice(
      "amber",
      make("strong", {}, "Held for a person"),
      ...[...new Set(held.map((part) => part.reason))].map((reason) => html(reason)),
      kept.length > 0 && make("p", {}, `${by ?? "A marker"} gave ${kept.map(given).join("; ")}.`),
      kept.length > 0 &&
        row(
          button(ACTIONS.k, key("K"), ` Give ${list(kept, (part) => part.keep)}`),
          graded.length > 0 &&
            button(ACTIONS.g, key("G"), ` The grader's ${list(graded, gradersMark)}`),
          alike > 1 && button(keepAll, `Carry all ${alike} marks over like this`),
        ),
    );
  }
  for (const offer of entry.offers) {
    const marks = Object.entries(offer.marks).map(([name, mark]) => inWords(mark, about(name)));
    const what = `${offer.marker || "Another marker"} gave ${marks.join("; ") || "a comment"}`;
    const use = () =>
      edit((draft) => {
        draft.take((part) => offer.marks[part.name]);
        Object.assign(draft, { comment: offer.comment, changed: true });
      });
    yield notice(
      "blue",
      make("p", {}, `${what}${offer.outdated ? " to an earlier answer" : ""}. That was not saved.`),
      offer.comment && make("p", {}, make("q", {}, offer.comment)),
      button(use, "Use this"),
    );
  }
  for (const text of entry.earlier) {
    const use = () => edit((draft) => paragraphs(text).forEach((one) => draft.toggleComment(one)));
    const words = make("p", {}, "A comment on an earlier answer, which the student will not see: ");
    words.append(make("q", {}, text));
    yield notice("grey", words, button(use, "Use it again"));
  }
}

function* verdicts(task, entry) {
  for (const { name, verdict } of entry.parts.filter((part) => part.verdict)) {
    const [{ text }] = task.parts.find((part) => part.name === name).lines;
    const [state, message] = verdict;
    const title = make("strong", {}, `${text}: ${state}`);
    yield notice(state === "passed" ? "green" : "grey", title, html(message));
  }
}

function given({ given: mark }) {
  return [mark.score, mark.extra ? `${mark.extra} extra` : null].filter((n) => n !== null).join(" and ");
}

// The last answer's figures and tables, by their markup. The next answer's are mostly the same.
let drawn = new Map();

function showWork(task, entry, work) {
  const before = drawn;
  drawn = new Map();
  const draw = (cell) => {
    if (drawn.has(cell)) return html(cell);
    return drawn.set(cell, before.get(cell) ?? html(cell)).get(cell);
  };
  const section = (title, cells, open, className = "cells") => {
    const shown = make("div", { className }, ...cells.map(draw));
    const summary = make("summary", {}, title);
    return cells.length > 0 && make("details", { className: "card", open }, summary, shown);
  };
  const held = entry.parts.some((part) => part.reason && part.auto === null && !part.keep);
  const all = section("All of this student's own cells, from the top", work.all, held, "");
  const whose = entry.submissions.length > 1 ? " in one of these notebooks" : "";
  const shown = [
    section(`Figures and tables above the answer${whose}, nearest first`, work.above, task.isQuestion),
    section("The student's figures and tables further down", work.below, task.isQuestion),
  ];
  $("answer").replaceChildren(...work.answer.map((cell) => html(cell)));
  if (!work.answer.length) $("answer").append("Nothing was found here.");
  $("context").replaceChildren(...(held ? [all, ...shown] : [...shown, all]).filter(Boolean));
}

function showDraft(draft) {
  let number = 0;
  const parts = draft.parts.flatMap((part) => {
    const lines = part.about.lines.map((line, place) => {
      const tick = () => edit(() => draft.toggle(part, place));
      const points = make("b", {}, `+${line.points}`);
      return toggle(part.ticked.has(place), tick, ++number < 10 && key(number), html(line.html), points);
    });
    const field = (name, placeholder) => {
      const input = make("input", { value: part[name], placeholder, className: name, inputMode: "decimal" });
      input.oninput = () => {
        part[name] = input.value;
        draft.touch(part);
        const nothing = !(part.typed + part.extra).trim() && !part.ticked.size;
        if (nothing && part.stored.points === null) part.marked = part.touched = false;
        showTotal(draft);
      };
      return input;
    };
    const typed = field("typed", part.marked ? part.lineTotal : "");
    const shortcut = part === draft.parts[0] && key("P");
    const numbers = row(
      make("label", {}, shortcut, " Points ", typed, ` of ${round(part.about.worth)}`),
      make("label", {}, "Extra credit ", field("extra", "")),
    );
    numbers.classList.add("numbers");
    return [...lines, numbers];
  });
  $("parts").replaceChildren(...parts);
  $("comment").value = draft.comment;
  showBank(draft);
  showTotal(draft);
}

/** The comments so far on this task. Typing a few words narrows them down. */
function showBank(draft, typed = "") {
  const used = paragraphs(draft.comment);
  const choices = commentsOn(desk.entry.task).map((text, place) => {
    const choose = () =>
      edit(() => {
        if (typed && typed !== text) draft.toggleComment(typed);
        draft.toggleComment(text);
      });
    const fits = text.toLowerCase().includes(typed.toLowerCase());
    return fits && toggle(used.includes(text), choose, key(COMMENT_KEYS[place]), make("div", {}, text));
  });
  $("bank").replaceChildren(...choices.filter(Boolean).slice(0, 50));
}

function showTotal(draft) {
  const worth = sum(draft.parts.map((part) => part.about.worth));
  $("hint").textContent = "";
  try {
    $("total").textContent = draft.complete ? `${draft.total} / ${worth}` : "not marked";
  } catch (error) {
    $("total").textContent = "?";
    $("hint").textContent = error.message;
  }
  showStatus();
}

function showEditor(task) {
  const [{ lines }] = task.parts;
  const addLine = ({ points, text }, was) => {
    const fields = [
      make("input", { value: points, ariaLabel: "Points", inputMode: "decimal" }),
      make("textarea", { value: text, ariaLabel: "What earns them", rows: 2 }),
    ];
    const line = row(...fields, button(() => line.remove(), "Remove"));
    line.read = () => ({ points: readNumber(fields[0].value), text: fields[1].value, was });
    $("editor-lines").append(line);
  };
  $("editor-lines").replaceChildren();
  lines.forEach(addLine);
  $("editor-hint").textContent = "";
  $("editor-add").onclick = () => addLine({ points: 1, text: "" }, null);
  $("editor-cancel").onclick = () => $("editor").close();
  $("editor-save").onclick = async () => {
    $("editor-save").disabled = true;
    try {
      const changed = [...$("editor-lines").children].map((line) => line.read());
      $("editor-hint").textContent = "Building the lab…";
      await changeRubric(task, changed);
      $("editor").close();
    } catch (error) {
      $("editor-hint").textContent = error.message;
    }
    $("editor-save").disabled = false;
  };
  $("editor").showModal();
}
