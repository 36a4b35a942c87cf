// Show the frame that an explorer's controls point at. In the list of frames, the last control
// changes fastest.
for (const explorer of document.querySelectorAll(".explorer")) {
  const frames = JSON.parse(explorer.dataset.frames);
  const controls = explorer.querySelectorAll("input, select");

  const show = () => {
    let frame = 0;
    for (const control of controls) {
      const texts = control.dataset.texts && JSON.parse(control.dataset.texts);
      frame = frame * (texts || control.options).length + Number(control.value);
      if (texts) {
        control.setAttribute("aria-valuetext", texts[control.value]);
        control.nextElementSibling.textContent = texts[control.value];
      }
    }
    const [source, caption] = frames[frame];
    explorer.querySelector("img").src = source;
    explorer.querySelector("figcaption").textContent = caption;
  };

  explorer.addEventListener("input", show);
  // Going back to a page restores its controls without an input event.
  window.addEventListener("pageshow", show);
}
