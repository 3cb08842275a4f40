import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { enqueue } from "./queue.ts";

/** Takes the files that are dropped on any view. */
export function DropTarget(): VNode | null {
  const { route } = useLocation();
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const left = new AbortController();
    const { signal } = left;
    /** Without `preventDefault`, the browser would leave the console to show the file. */
    function takes(drag: DragEvent): boolean {
      const hasFiles = Boolean(drag.dataTransfer?.types.includes("Files"));
      if (hasFiles) drag.preventDefault();
      return hasFiles;
    }
    function drop(drag: DragEvent): void {
      setOver(false);
      if (!takes(drag)) return;
      enqueue(drag.dataTransfer?.files ?? []);
      if (location.pathname !== "/import") route("/import");
    }
    addEventListener("dragover", (drag) => setOver(takes(drag)), { signal });
    addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || setOver(false), { signal });
    addEventListener("drop", drop, { signal });
    return () => left.abort();
  }, []);
  return isOver ? <div class="drop-cover">Drop to import</div> : null;
}
