// The browser's copy of a notebook hides the site's, so a new release has to be brought in.
import { ask, element, meanwhile, tell } from "./bar.js";
import { EARLIER, keepEarlier } from "./files.js";
import { runPython } from "./kernel.js";

const ORIGIN = "labkit_origin"; // in the metadata: the digest of the site's file, as last seen

const BRING_UP_TO_DATE = (started, released) => `
import json
from labkit.student.corrections import bring_up_to_date
update = bring_up_to_date(*json.loads(${JSON.stringify(JSON.stringify([started, released]))}))
print(json.dumps(update and [update.notebook, update.changes]))
`;

/** Call this when a notebook has been opened. */
export async function applyCorrections(site, panel) {
  const { path, model } = panel.context;
  if (path.split("/").includes(EARLIER)) return;
  const stamp = model.getMetadata("labkit");
  const original = stamp?.lab ? `labs/${stamp.lab}.ipynb` : path; // a lab may have been renamed
  if (!site.digests[original]) return;
  const released = await fromSite(site, original);
  const course = released.metadata.labkit?.course;
  if (!course) {
    await offerNew(site, panel, released, "This page has been revised", model.getMetadata(ORIGIN));
  } else if (stamp?.course && stamp.course !== course) {
    await offerNew(site, panel, released, "This lab is from another course", path === original);
  } else {
    await correctLab(site, panel, released);
  }
}

async function correctLab(site, panel, released) {
  const checks = (notebook) =>
    [notebook.cells.find((cell) => cell.id === "labkit-checks")?.source].flat().join("");
  if (checks(released) === checks(panel.model.toJSON())) return; // without waiting for Python
  const done = await meanwhile("Looking for corrections to this lab", async () => {
    await runPython(panel, ""); // once Python has started, take the notebook as it then is
    const outputs = await runPython(panel, BRING_UP_TO_DATE(panel.model.toJSON(), released));
    const update = JSON.parse(outputs.map((output) => output["text/plain"]).join(""));
    return update && { changes: update[1], kept: await replace(site, panel, update[0]) };
  });
  if (!done?.changes.length) return;
  await tell(
    "This lab has been corrected",
    element("ul", {}, ...done.changes.map((change) => element("li", {}, change))),
    `Your answers are still in it. Run the checks again. The lab as it was is kept as ${done.kept}.`,
  );
}

/** What cannot be merged is for the student to choose, once for each release. */
async function offerNew(site, panel, released, title, worthAsking) {
  const { path, model } = panel.context;
  const digest = site.digests[path];
  if (model.getMetadata(ORIGIN) === digest) return;
  const [take, keep] = ["Take the site's", "Keep mine"];
  const question = `If you take the site's notebook, yours is kept in the folder ${EARLIER}.`;
  const choice = worthAsking ? await ask(title, [take, keep], question) : keep;
  if (choice === take) await replace(site, panel, released);
  if (choice) model.setMetadata(ORIGIN, digest); // closed with no choice, it asks next time
}

async function fromSite({ root }, path) {
  return (await fetch(`${root}files/${path.split("/").map(encodeURIComponent).join("/")}`)).json();
}

/** Keep the open notebook among the earlier ones, and put another in its place. */
async function replace({ contents }, { context }, notebook) {
  const content = context.model.toJSON();
  const earlier = { type: "notebook", format: "json", content };
  const kept = await keepEarlier(contents, context.path, earlier);
  context.model.fromJSON(notebook);
  await context.save();
  return kept;
}
