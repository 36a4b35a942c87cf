// The Pyodide kernel: how it starts, and how to ask it something.

/** Wrap the function that makes a kernel. `say` shows a message in the bar. */
export function improveKernel(kernelSpecs, serviceWorker, wheels, say) {
  const create = kernelSpecs.factories.get("python");
  async function start(options) {
    say("Starting Python. The first time, this downloads about 60 MB.");
    // Python sees the student's files only if the service worker is there before it.
    if (navigator.serviceWorker) await serviceWorker.ready.catch(() => {});
    // This renews the browser's copies, which the kernel takes without asking the host.
    await Promise.allSettled(wheels.map(async (wheel) => (await fetch(wheel)).blob()));
    const kernel = await createKeepingGoing(create, options);
    kernel.ready.then(
      () => say(),
      () => kernel.isDisposed || say("Python could not start. Check your network, then reload."),
    );
    return kernel;
  }
  kernelSpecs.factories.set("python", start);
  // A notebook records its kernel's name, and this is the one that other Jupyters know.
  const spec = { ...kernelSpecs.specs.kernelspecs.python, name: "python3", display_name: "Python 3" };
  kernelSpecs.register({ spec, create: start });
}

// JupyterLite drops all waiting cells after any error, so Run All would end at the first check that
// has not passed. It spares them if the reply's cause is "interrupt", so give that cause to the
// cells that ask not to stop the rest.
async function createKeepingGoing(create, options) {
  let stopOnError = true; // of the cell that is running
  const sendMessage = (message) => {
    if (message.header.msg_type === "execute_reply" && !stopOnError) {
      message.metadata = { ...message.metadata, cause: "interrupt" };
    }
    options.sendMessage(message);
  };
  const kernel = await create({ ...options, sendMessage });
  const handleMessage = kernel.handleMessage.bind(kernel);
  kernel.handleMessage = (message) => {
    stopOnError = message.content.stop_on_error !== false;
    return handleMessage(message);
  };
  return kernel;
}

// Imports are faster when Python does not look for each module among the student's files first.
const OWN_FILES_LAST = "import sys; sys.path.sort(key=lambda folder: not folder)";

/** These imports take seconds, which pass unnoticed while the student reads. */
export async function importAhead(panel) {
  await runPython(panel, `${OWN_FILES_LAST}; import pandas`);
  // No check needs seaborn, so it waits until Python has had nothing to do for three seconds.
  for (let quiet = 0; quiet < 30 && !panel.isDisposed; quiet++) {
    await new Promise((later) => setTimeout(later, 100));
    if (panel.sessionContext.kernelDisplayStatus !== "idle") quiet = 0;
  }
  if (!panel.isDisposed) await runPython(panel, "import seaborn");
}

/** Run code in a notebook's kernel, outside its cells. Returns the outputs, by MIME type each. */
export async function runPython(panel, code) {
  await panel.sessionContext.ready;
  const kernel = panel.sessionContext.session?.kernel;
  if (!kernel) throw new Error("Python is not running. Reload the page.");
  const future = kernel.requestExecute({
    // The Pyodide kernel counts this as a cell, even when asked not to.
    code: `get_ipython().execution_count -= 1; exec(${JSON.stringify(code)}, {})`,
    store_history: false,
    stop_on_error: false,
  });
  const outputs = [];
  future.onIOPub = ({ content }) => {
    if (content.data) outputs.push(content.data);
    if (content.name === "stdout") outputs.push({ "text/plain": content.text });
  };
  const { content } = await future.done;
  if (content.status !== "ok") throw new Error(content.evalue);
  return outputs;
}
