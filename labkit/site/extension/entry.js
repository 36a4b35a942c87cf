// JupyterLab loads an extension as an object with `init` and `get`. A bundler usually writes it,
// but with this one the other scripts can stay plain modules that need no build.
{
  const here = document.currentScript.src;
  let shared;
  const load = async (name) => (await Object.values(shared[name])[0].get())();

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["labkit-site"] = {
    init: (packages) => void (shared = packages),
    get: async () => {
      const plugin = await (await import(new URL("plugin.js", here))).makePlugin(load);
      return () => ({ __esModule: true, default: plugin });
    },
  };
}
