// The bar above every page, and the dialogs that its buttons open.
const USUAL = "Your work is saved in this browser only. Download it to keep it or hand it in.";

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Add the bar. Returns a function that shows a message in it, or with none the usual one. */
export function addBar(root, buttons) {
  const status = element("span", { role: "status" }, USUAL);
  const button = ([label, act]) => {
    const onclick = () => act().catch((error) => tell(`${label} failed`, error.message));
    return element("button", { onclick }, label);
  };
  const link = (label, address) => element("a", { href: address, target: "_blank" }, label);
  const bar = element(
    "nav",
    { id: "labkit-bar" },
    element("a", { href: `${root}../index.html` }, "The book"),
    status,
    ...Object.entries(buttons).sort().map(button),
    link("Files", `${root}tree/index.html`),
    link("Help", `${root}../your-work.html`),
  );
  const href = new URL("style.css", import.meta.url).href;
  document.head.append(element("link", { rel: "stylesheet", href }));
  document.body.prepend(bar);
  // JupyterLab measures its room only when the window changes.
  new ResizeObserver(() => window.dispatchEvent(new Event("resize"))).observe(bar);
  return (message = USUAL) => void (status.textContent = message);
}

function open(title, ...body) {
  const dialog = element("dialog", { className: "labkit-dialog" });
  dialog.append(element("h2", {}, title), ...body);
  dialog.addEventListener("close", () => dialog.remove());
  // Else the notebook behind it would take the keys as its shortcuts.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Show a dialog until the student closes it. Gives the label of the button pressed, or "". */
export function ask(title, labels, ...body) {
  const buttons = labels.map((label) => element("button", { value: label }, label));
  const choices = element("form", { method: "dialog" }, ...buttons);
  const dialog = open(title, element("div", {}, ...body), choices);
  return new Promise((closed) => dialog.addEventListener("close", () => closed(dialog.returnValue)));
}

export const tell = (title, ...body) => ask(title, ["OK"], ...body);

/** Keep the student out of the notebook while `work` is done, and return its result. */
export async function meanwhile(title, work) {
  const dialog = open(title, element("progress"));
  dialog.closedBy = "none";
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  try {
    return await work();
  } finally {
    dialog.close();
  }
}
