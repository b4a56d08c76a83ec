// Light or dark: as the system has it, until the person says otherwise.

const KEPT_AS = "sayso-theme";
const root = document.documentElement;

export function applyTheme() {
  root.dataset.theme = localStorage.getItem(KEPT_AS) ?? "";
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  if (other === system) localStorage.removeItem(KEPT_AS);
  else localStorage.setItem(KEPT_AS, other);
  applyTheme();
}
