// What labkit adds to JupyterLite: a bar of buttons, corrections to labs, and a steadier kernel.
import { addBar } from "./bar.js";
import { importAhead, improveKernel } from "./kernel.js";
import { download, upload } from "./files.js";
import { showProgress } from "./progress.js";

/** `load(name)` gives one of the packages that JupyterLab shares with its extensions. */
export async function makePlugin(load) {
  const { PageConfig } = await load("@jupyterlab/coreutils");
  const { INotebookTracker } = await load("@jupyterlab/notebook");
  const { IKernelSpecs } = await load("@jupyterlite/services");
  const { IServiceWorkerManager } = await load("@jupyterlite/apputils");
  const root = PageConfig.getBaseUrl();

  async function activate(app, kernelSpecs, serviceWorker, notebooks) {
    const site = { root, contents: app.serviceManager.contents, notebooks };
    const buttons = { Upload: () => upload(site) };
    if (PageConfig.getOption("notebookPage") === "notebooks") {
      buttons.Download = () => download(site);
      buttons.Progress = () => showProgress(notebooks.currentWidget);
    }
    const say = addBar(root, buttons);
    const wheels = JSON.parse(PageConfig.getOption("labkitWheels")).map((name) => root + name);

    await app.activatePlugin("@jupyterlite/pyodide-kernel-extension:kernel");
    improveKernel(kernelSpecs, serviceWorker, wheels, say);
    notebooks?.widgetAdded.connect(async (_, panel) => {
      await panel.context.ready;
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
