// The theme is the system's, until the other one is chosen.

import { button } from "./widgets.js";

export function themeButton() {
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem("theme") ?? "";
  const toggle = () => {
    const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
    dataset.theme = dataset.theme === other ? "" : other;
    localStorage.setItem("theme", dataset.theme);
  };
  return button("Switch between light and dark", toggle, { icon: "theme", look: "quiet", hidesLabel: true });
}
