// The browser's copy of a notebook hides the site's, so a new release has to be brought in.
import { ask, element, meanwhile, tell } from "./bar.js";
import { EARLIER, keepEarlier } from "./files.js";
import { runPython } from "./kernel.js";

const ORIGIN = "labkit_origin"; // in a chapter's metadata: the digest of the file that it began as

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
  if (stamp?.lab) {
    await correctLab(site, panel, stamp);
  } else if (site.digests[path] && !path.startsWith("labs/")) {
    await offerNewChapter(site, panel);
  }
}

async function correctLab(site, panel, stamp) {
  const path = `labs/${stamp.lab}.ipynb`;
  const released = site.digests[path] && (await fromSite(site, path));
  if (!released || released.metadata.labkit.digest === stamp.digest) return;
  const done = await meanwhile("Looking for corrections to this lab", async () => {
    const outputs = await runPython(panel, BRING_UP_TO_DATE(panel.model.toJSON(), released));
    const update = JSON.parse(outputs.map((output) => output["text/plain"]).join(""));
    return update && { changes: update[1], kept: await replace(site, panel, update[0]) };
  });
  if (!done) return;
  await tell(
    "This lab has been corrected",
    element("ul", {}, ...done.changes.map((change) => element("li", {}, change))),
    `Your answers are still in it. Run the checks again. The lab as it was is kept as ${done.kept}.`,
  );
}

async function offerNewChapter(site, panel) {
  const { path, model } = panel.context;
  const [origin, current] = [model.getMetadata(ORIGIN), site.digests[path]];
  if (origin === current) return;
  const question = `If you take the new one, yours is kept in the folder ${EARLIER}.`;
  const choices = ["Take the new one", "Keep mine"];
  const choice = origin ? await ask("This page has been revised", choices, question) : "Keep mine";
  if (choice === "Take the new one") await replace(site, panel, await fromSite(site, path));
  if (choice) model.setMetadata(ORIGIN, current); // closed with no choice, it asks next time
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
