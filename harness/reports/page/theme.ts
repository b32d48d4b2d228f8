import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

/** Charts are pixels, so they are drawn again when it changes. */
export const ThemeContext = createContext<Theme>("light");

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const preferred = (): Theme => (prefersDark.matches ? "dark" : "light");

/** The system's theme, until the reader chooses the other. */
export function useTheme(): [Theme, (theme: Theme) => void] {
  const [theme, setTheme] = useState(preferred);
  useEffect(() => prefersDark.addEventListener("change", () => setTheme(preferred())), []);
  document.documentElement.dataset.theme = theme;
  return [theme, setTheme];
}

/** A colour of styles/base.css, in the present theme. */
export function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
