import { meanwhile, tell } from "./bar.js";
import { runPython } from "./kernel.js";

/** Show what `labkit.progress()` shows. It reads the saved notebooks. */
export async function showProgress(panel) {
  const outputs = await meanwhile("Counting your exercises", async () => {
    await panel.context.save();
    return runPython(panel, "__import__('labkit').progress()");
  });
  const { rendermime } = panel.content;
  const shown = outputs.map(async (data) => {
    const type = rendermime.preferredMimeType(data, "any");
    const renderer = rendermime.createRenderer(type);
    await renderer.renderModel(rendermime.createModel({ data, trusted: true }));
    return renderer.node;
  });
  await tell("Your progress", ...(await Promise.all(shown)));
}
