// What labkit adds to JupyterLite: a bar of buttons, corrections to labs, and a steadier kernel.
import { addBar, tell } from "./bar.js";
import { applyCorrections } from "./corrections.js";
import { importAhead, improveKernel } from "./kernel.js";
import { download, saveInTurn, upload } from "./files.js";
import { showProgress } from "./progress.js";

/** `load(name)` gives one of the packages that JupyterLab shares with its extensions. */
export async function makePlugin(load) {
  const { PageConfig } = await load("@jupyterlab/coreutils");
  const { INotebookTracker } = await load("@jupyterlab/notebook");
  const { IKernelSpecs } = await load("@jupyterlite/services");
  const { IServiceWorkerManager } = await load("@jupyterlite/apputils");
  const root = PageConfig.getBaseUrl();
  const { wheels, digests } = JSON.parse(PageConfig.getOption("labkit"));

  async function activate(app, kernelSpecs, serviceWorker, notebooks) {
    const site = { root, digests, contents: app.serviceManager.contents, notebooks };
    const buttons = { Upload: () => upload(site) };
    if (PageConfig.getOption("notebookPage") === "notebooks") {
      buttons.Download = () => download(site);
      buttons.Progress = () => showProgress(notebooks.currentWidget);
    }
    const say = addBar(root, buttons);
    for (const kind of ["Notebook", "Editor"]) {
      app.docRegistry.addWidgetExtension(kind, { createNew: (_, context) => saveInTurn(context) });
    }

    await app.activatePlugin("@jupyterlite/pyodide-kernel-extension:kernel");
    improveKernel(kernelSpecs, serviceWorker, wheels.map((name) => root + name), say);
    notebooks?.widgetAdded.connect(async (_, panel) => {
      await panel.context.ready;
      await applyCorrections(site, panel).catch((error) =>
        tell("This notebook could not be brought up to date", error.message),
      );
      await importAhead(panel);
    });
  }

  return {
    id: "labkit-site:plugin",
    autoStart: true,
    requires: [IKernelSpecs, IServiceWorkerManager],
    optional: [INotebookTracker],
    activate,
  };
}
