import { button, make } from "./dom.js";
import { BINDINGS } from "./keys.js";

const KEY_NAMES = new Map(
  Object.entries({ ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" }),
);

const POINTER = [
  ["Wheel", "Zoom at the pointer; with Shift, pan; over the tree, scroll"],
  ["Drag", "Pan; with Shift or Ctrl, or on the ruler, select a range"],
  ["Click", "Select an event, or an iteration as the range; with Ctrl, add to the selection"],
  ["Double click", "Zoom to it; in the code, go to the longest execution (also Enter)"],
  ["On a track's name", "Drag it to move the track, or its lower edge to resize it; × hides it"],
  ["With its focus", "↑ ↓ go on; with Shift, they move the track; + − resize; H hides; Enter opens"],
];

export function helpDialog() {
  const keys = [
    ...BINDINGS,
    { keys: ["1", "2", "3", "4"], text: "Open a tab" },
    { keys: ["t"], text: "Light or dark" },
  ];
  const keyLines = keys.flatMap(({ keys, text }) => [
    make("dt", {}, ...keys.map((key) => make("kbd", {}, KEY_NAMES.get(key) ?? key.toUpperCase()))),
    make("dd", {}, text),
  ]);
  const pointerLines = POINTER.flatMap(([gesture, text]) => [make("dt", {}, gesture), make("dd", {}, text)]);
  const dialog = make(
    "dialog",
    { "aria-label": "Keys and mouse" },
    make("h2", {}, "Keys and mouse"),
    make("dl", {}, ...keyLines, ...pointerLines),
  );
  dialog.append(button({}, () => dialog.close(), "Close"));
  return dialog;
}
