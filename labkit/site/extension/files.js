// Moving files between the browser's storage and the student's device.
import { element, tell } from "./bar.js";

export const EARLIER = "earlier";

const nameOf = (path) => path.split("/").pop();
const exists = (contents, path) => contents.get(path, { content: false }).then(Boolean, () => false);

export async function download({ notebooks }) {
  const { context } = notebooks.currentWidget;
  const text = JSON.stringify(context.model.toJSON(), null, 1);
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  element("a", { href, download: nameOf(context.path) }).click();
}

/** Let each save wait for the last. Autosave does not, and takes its own slow save for a conflict. */
export function saveInTurn(context) {
  const save = context.save.bind(context);
  let [last, waiting] = [Promise.resolve(), null];
  const begin = () => {
    waiting = null;
    return save();
  };
  context.save = () => (waiting ??= last = last.then(begin, begin));
}

/** Save a file's model in the folder of earlier versions beside `path`. Returns its new path. */
export async function keepEarlier(contents, path, { type, format, content }) {
  const folder = path.replace(/[^/]*$/, EARLIER);
  if (!(await exists(contents, folder))) {
    const untitled = await contents.newUntitled({ path: "", type: "directory" });
    await contents.rename(untitled.path, folder);
  }
  for (let time = Date.now(); ; time += 1000) {
    // The Swedish write 2027-01-31 14:05:09.
    const until = new Date(time).toLocaleString("sv").replaceAll(":", ".");
    const kept = `${folder}/${nameOf(path).replace(/(\.[^.]*)?$/, ` until ${until}$1`)}`;
    if (!(await exists(contents, kept))) {
      await contents.save(kept, { type, format, content });
      return kept;
    }
  }
}

/** Take a notebook back to its place and open it, or put another file beside the open notebook. */
export async function upload({ root, contents, notebooks }) {
  const file = await choose();
  const open = notebooks?.currentWidget?.context;
  const isNotebook = /\.ipynb(\.(txt|json))?$/i.test(file.name);
  const model = isNotebook ? await asNotebook(file) : await asBytes(file);
  const folder = open?.path.replace(/[^/]*$/, "") ?? "";
  // JupyterLite takes a % in a name for the start of an escape.
  const name = file.name.replaceAll("%", "_");
  const path = isNotebook ? await placeFor(contents, name, model.content) : folder + name;

  await open?.save();
  let note = "";
  if (await exists(contents, path)) {
    const kept = await keepEarlier(contents, path, await contents.get(path, { content: true }));
    note = ` What was there before is kept as ${kept}.`;
  }
  if (path === open?.path) {
    open.model.fromJSON(model.content);
    await open.save();
  } else {
    await contents.save(path, model);
  }
  await tell("Uploaded", `Your file is now ${path}.${note}`);
  if (isNotebook) location.href = `${root}notebooks/index.html?path=${encodeURIComponent(path)}`;
}

function choose() {
  return new Promise((chosen) => {
    const input = element("input", { type: "file", onchange: () => chosen(input.files[0]) });
    input.click();
  });
}

async function asNotebook(file) {
  const content = await new Response(file).json().catch(() => null);
  if (!Array.isArray(content?.cells) || !content.cells.every((cell) => cell?.cell_type)) {
    throw new Error(`${file.name} is damaged, or is not a notebook in UTF-8. Nothing was changed.`);
  }
  return { type: "notebook", format: "json", content };
}

function asBytes(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ type: "file", format: "base64", content: reader.result.split(",").pop() });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** A lab is known by what it holds, and a chapter by its name, less the (1) of a second download. */
async function placeFor(contents, fileName, notebook) {
  const name = fileName.replace(/\.ipynb.*$/i, ".ipynb");
  const lab = notebook.metadata?.labkit?.lab;
  const original = name.replace(/ ?\(\d+\)(?=\.ipynb$)/, "");
  const places = lab ? [`labs/${lab}.ipynb`] : [`labs/${original}`, `chapters/${original}`, original];
  for (const place of places) {
    if (await exists(contents, place)) return place;
  }
  return name;
}
