import { inflateJson } from "./data/unpack.js";
import { App } from "./ui/app.js";
import { fill, make } from "./ui/dom.js";

const root = /** @type {HTMLElement} */ (document.getElementById("page"));

addEventListener("unhandledrejection", ({ reason }) => {
  const advice =
    "The file may be damaged, or too large for this browser. Make it again with att-launch view.";
  fill(root, [
    make("p", { class: "notice", role: "alert" }, `This page cannot be shown (${reason}). ${advice}`),
  ]);
});

inflateJson("overview").then((overview) => new App(root, overview).follow(location.href));
