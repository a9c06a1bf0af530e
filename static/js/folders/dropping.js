// Files that are dropped on the page or chosen in a dialog, as {file, below}. `below` is the path of its subfolder, or "".

import { toast } from "../ui/toasts.js";

const above = (path) => path.replace(/^\//, "").split("/").slice(0, -1).join("/");

async function* filesIn(entry) {
  if (entry.isFile) {
    yield { file: await new Promise((resolve, reject) => entry.file(resolve, reject)), below: above(entry.fullPath) };
    return;
  }
  // A reader gives a hundred entries at a time.
  const reader = entry.createReader();
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return;
    for (const inner of entries) yield* filesIn(inner);
  }
}

async function dropped({ items }) {
  // The browser empties the list at the first await.
  const given = [...items].filter(({ kind }) => kind === "file").map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files = [];
  for (const { entry, file } of given) {
    if (entry?.isDirectory) for await (const inner of filesIn(entry)) files.push(inner);
    else files.push({ file, below: "" });
  }
  return files;
}

/** A drop anywhere on the page counts, since the browser would otherwise leave the page for the file. `zone` shows it. */
export function watchDrops(zone, take) {
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    zone.classList.add("dropping");
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || zone.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    zone.classList.remove("dropping");
    dropped(event.dataTransfer).then(take, ({ message }) => {
      toast(interpolate(gettext("The browser cannot read what was dropped: %(message)s"), { message }, true), "danger");
    });
  });
}

export function watchChoice(input, take) {
  input.addEventListener("change", () => {
    take([...input.files].map((file) => ({ file, below: above(file.webkitRelativePath) })));
    input.value = ""; // or choosing the same file again would be no change
  });
}
