import { useEffect } from "preact/hooks";
import { useLocation } from "preact-iso/router";

/** Ctrl+K or ⌘K goes to the search box from anywhere, and so does `/` where it would not be typed. */
export function useSearchShortcut(): void {
  const { route } = useLocation();
  useEffect(() => {
    function search(press: KeyboardEvent): void {
      const isTyping = (press.target as Element).matches("input, textarea, select");
      const isShortcut = press.ctrlKey || press.metaKey ? press.key === "k" : press.key === "/" && !isTyping;
      // Leaving the page would close a dialog, and lose what was typed into it.
      if (!isShortcut || document.querySelector("dialog[open]")) return;
      press.preventDefault();
      if (location.pathname !== "/search") return void route("/search");
      const box = document.querySelector<HTMLInputElement>("main input[type=search]");
      box?.focus();
      box?.select();
    }
    addEventListener("keydown", search);
    return () => removeEventListener("keydown", search);
  }, []);
}
