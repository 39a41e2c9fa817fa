const mostBytes = Number(document.currentScript.dataset.mostBytes);

function send(input, details) {
  Shiny.setInputValue(input, details, { priority: "event" });
}

class SliderBinding extends Shiny.InputBinding {
  find(scope) { return $(scope).find(".slider input"); }
  getValue(slider) { return slider.valueAsNumber; }
  subscribe(slider, changed) {
    slider.oninput = () => { slider.labels[0].querySelector("output").value = slider.value; };
    slider.onchange = () => changed();
  }
}
Shiny.inputBindings.register(new SliderBinding());

// Buttons and fields that `widgets.sends` has marked.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-send]");
  if (button) send(button.dataset.send, JSON.parse(button.dataset.details));
});

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.send) return;
  const value = target.type === "number" ? Number(target.value) : target.value;
  send(target.dataset.send, [...JSON.parse(target.dataset.details), value]);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  send("edit", ["add", document.getElementById("new_gene").value]);
  event.target.reset();
});

// A file that is too large is refused before it is sent, so this comes before Shiny's listener.
document.addEventListener("change", (event) => {
  const large = [...(event.target.files ?? [])].find((file) => file.size > mostBytes);
  if (!large) return;
  event.stopPropagation();
  event.target.value = "";
  send("not_sent", [large.name, large.size]);
}, true);

// Files may be dropped anywhere. The browser would otherwise leave the page to show them.
document.addEventListener("dragover", (event) => event.preventDefault());

document.addEventListener("drop", (event) => {
  const { files, items } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  event.stopPropagation();
  const folder = [...items].map((item) => item.webkitGetAsEntry()).find((one) => one?.isDirectory);
  if (folder) return send("not_sent", [folder.name, 0]);
  const chooser = document.getElementById(event.target.closest(".adding") ? "more_files" : "files");
  chooser.files = files;
  chooser.dispatchEvent(new Event("change", { bubbles: true }));
}, true);

// A button that is drawn anew keeps the keyboard's focus.
$(document).on("shiny:value", ({ target }) => {
  const { details } = document.activeElement.dataset;
  if (!details || !target.contains(document.activeElement)) return;
  setTimeout(() => target.querySelector(`[data-details="${CSS.escape(details)}"]`)?.focus(), 50);
});

$(document).on("shown.bs.tab", () => window.scrollTo(0, 0));
