import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ignoreSecondTap } from "./second-tap.ts";

interface ModalProps {
  label: string;
  look?: "primary" | "danger" | "plain";
  title: string;
  /** For long text. */
  wide?: boolean;
  /** Rendered only while the dialog is open. */
  children(close: () => void): ComponentChildren;
}

/** A button that opens a dialog. To ask before a change, use `DialogButton`. */
export function ModalButton({ label, look, title, wide, children }: ModalProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => dialog.current?.showModal(), [isOpen]);
  return (
    <>
      <button
        type="button"
        class={look}
        onClick={(press) => {
          ignoreSecondTap(press);
          setOpen(true);
        }}
      >
        {label}
      </button>
      {isOpen && (
        <dialog
          ref={dialog}
          class={wide ? "wide" : undefined}
          aria-labelledby={titleId}
          onClose={() => setOpen(false)}
          onKeyDown={ignoreHeldEnter}
        >
          <h2 id={titleId}>{title}</h2>
          {children(() => dialog.current?.close())}
        </dialog>
      )}
    </>
  );
}

/** The key that opened a question must not go on to answer it. */
function ignoreHeldEnter(event: KeyboardEvent): void {
  if (event.key === "Enter" && event.repeat && !(event.target instanceof HTMLTextAreaElement))
    event.preventDefault();
}
