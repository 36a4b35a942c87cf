// On a phone the theme shows a menu as a drawer. Close it when the reader has chosen.
for (const drawer of document.querySelectorAll("dialog[id$='sidebar-modal']")) {
  drawer.addEventListener("click", (event) => event.target.closest("a[href]") && drawer.close());
}

// A tap on a figure fills the window with it, at no less than its own size.
function enlarge(figure) {
  const dialog = document.createElement("dialog");
  const close = document.createElement("button");
  const picture = Object.assign(new Image(), { src: figure.src, alt: figure.alt });
  dialog.className = "enlarged";
  close.textContent = "Close";
  dialog.append(close, picture);
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

for (const figure of document.querySelectorAll("article img")) {
  Object.assign(figure, { tabIndex: 0, title: "Enlarge" });
  figure.addEventListener("click", () => enlarge(figure));
  figure.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      event.preventDefault(); // or the same key would press Close
      enlarge(figure);
    }
  });
}

// Python cannot start in a page that was opened from disk.
if (location.protocol === "file:") {
  for (const link of document.querySelectorAll("a.open-live")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      alert("Notebooks run only when the site is served. Run `labkit preview` on its folder.");
    });
  }
}

// A command that names this site learns its address only now.
for (const code of document.querySelectorAll(".names-this-site pre")) {
  code.textContent = code.textContent.replace("THIS-SITE/", new URL(".", location).href);
}
