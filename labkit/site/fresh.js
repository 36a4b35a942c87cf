// Ask the host whether each setting and notebook has changed. Many hosts let a browser keep them
// for days, and a correction would not arrive.
{
  const fetchAsUsual = window.fetch;
  window.fetch = (resource, options) => fetchAsUsual(resource, { ...options, cache: "no-cache" });
}

// A forced reload cuts the page off from the service worker, through which Python reads files.
// An ordinary reload joins them again.
if (navigator.serviceWorker && !navigator.serviceWorker.controller) {
  navigator.serviceWorker.getRegistration().then((registration) => {
    const justTried = Date.now() - Number(sessionStorage.getItem("labkit-reloaded")) < 3000;
    if (registration?.active && !justTried) {
      sessionStorage.setItem("labkit-reloaded", Date.now());
      location.reload();
    }
  });
}
